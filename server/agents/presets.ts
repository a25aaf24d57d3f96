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
  /** The agent's own mode for each of ours. Offshoot still answers its questions by the mode's rules. */
  modes: Record<PermissionMode, string>;
}

export const PRESETS: Record<string, Preset> = {
  claude: {
    name: 'Claude',
    command: 'claude-agent-acp',
    args: [],
    package: '@agentclientprotocol/claude-agent-acp',
    login: 'Run "claude" in a terminal and log in, or set ANTHROPIC_API_KEY',
    forks: true,
    modes: { ask: 'default', edits: 'default', all: 'default', plan: 'plan' },
  },
  codex: {
    name: 'Codex',
    command: 'codex-acp',
    args: [],
    package: '@agentclientprotocol/codex-acp',
    login: 'Run "codex login" in a terminal, or set OPENAI_API_KEY',
    forks: true,
    modes: { ask: 'read-only', edits: 'read-only', all: 'read-only', plan: 'read-only' },
  },
  gemini: {
    name: 'Gemini',
    command: 'gemini',
    args: ['--acp'],
    package: '@google/gemini-cli',
    login: 'Run "gemini" in a terminal and log in, or set GEMINI_API_KEY',
    modes: { ask: 'default', edits: 'default', all: 'default', plan: 'plan' },
  },
  opencode: {
    name: 'opencode',
    command: 'opencode',
    args: ['acp'],
    package: 'opencode-ai',
    login: 'Run "opencode auth login" in a terminal',
    modes: { ask: 'build', edits: 'build', all: 'build', plan: 'plan' },
  },
  qwen: {
    name: 'Qwen',
    command: 'qwen',
    args: ['--acp'],
    package: '@qwen-code/qwen-code',
    login: 'Run "qwen" in a terminal and log in',
    modes: { ask: 'default', edits: 'default', all: 'default', plan: 'plan' },
  },
};
