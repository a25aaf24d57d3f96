import type { PermissionMode } from '../protocol/agents';

/** What Offshoot knows about an agent that speaks ACP. */
export interface Preset {
  name: string;
  command: string;
  args: string[];
  /** The npm package that installs `command`. */
  package: string;
  login: string;
  /** Some agents advertise a fork that stays in the parent's folder, so this is set only where it was seen to work. */
  forks?: boolean;
  /** Its own mode for each of ours, where `default` (in which it asks, and Offshoot answers) or `plan` will not do. */
  modes?: Partial<Record<PermissionMode, string>>;
  env?: Record<string, string>;
}

export const PRESETS: Record<string, Preset> = {
  claude: {
    name: 'Claude',
    command: 'claude-agent-acp',
    args: [],
    package: '@agentclientprotocol/claude-agent-acp',
    login: 'Run "claude" in a terminal and log in, or set ANTHROPIC_API_KEY',
    forks: true,
  },
  codex: {
    name: 'Codex',
    command: 'codex-acp',
    args: [],
    package: '@agentclientprotocol/codex-acp',
    login: 'Run "codex login" in a terminal, or set OPENAI_API_KEY',
    forks: true,
    modes: { ask: 'read-only', edits: 'workspace-write', all: 'workspace-write', plan: 'read-only' },
  },
  gemini: {
    name: 'Gemini',
    command: 'gemini',
    args: ['--acp'],
    package: '@google/gemini-cli',
    login: 'Run "gemini" in a terminal and log in, or set GEMINI_API_KEY',
  },
  opencode: {
    name: 'opencode',
    command: 'opencode',
    args: ['acp'],
    package: 'opencode-ai',
    login: 'Run "opencode auth login" in a terminal',
    modes: { ask: 'build', edits: 'build', all: 'build' },
    env: { OPENCODE_PERMISSION: JSON.stringify({ edit: 'ask', bash: 'ask' }) },
  },
  qwen: {
    name: 'Qwen',
    command: 'qwen',
    args: ['--acp'],
    package: '@qwen-code/qwen-code',
    login: 'Run "qwen" in a terminal and log in',
  },
};
