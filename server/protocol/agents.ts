export const PERMISSION_MODES = ['ask', 'edits', 'all', 'plan'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** What the composer's pickers hold. */
export interface AgentChoice {
  agent: string;
  model?: string;
  thinking?: string;
  mode: PermissionMode;
  /** The name of one of the config's `prompts`. Fixed by the first request. */
  systemPrompt?: string;
}

export interface AgentListing {
  id: string;
  name: string;
  kind: 'pi' | 'acp' | 'shell' | 'terminal';
  /** False when its command is not installed or it has no model; `remedy` then says what to do. */
  ready: boolean;
  remedy?: string;
}

export interface PickerOption {
  id: string;
  name: string;
  description?: string;
}

/** What a started agent offers for the pickers. */
export interface AgentOffer {
  agent: string;
  models: PickerOption[];
  model?: string;
  thinkingLevels: PickerOption[];
  thinking?: string;
  commands: PickerOption[];
}

/** Everything that a first run with no model could be pointed at. */
export interface AgentSurvey {
  agents: AgentListing[];
  defaultAgent: string;
  systemPrompts: string[];
  /** Providers whose key pi takes, and whether one was found. */
  providers: { id: string; name: string; hasKey: boolean }[];
  editorModels: EditorModel[];
  isolation: Isolation;
}

export interface Isolation {
  sandboxed: boolean;
  /** What the sandbox guards, or why there is none. */
  why: string;
}

export interface EditorModel {
  id: string;
  name: string;
  maxInputTokens: number;
}

export type EditorChatPart =
  | { type: 'text'; text: string }
  | { type: 'toolCall'; id: string; name: string; input: object }
  | { type: 'toolResult'; id: string; text: string };

/** A request to one of the editor's language models, which only the extension host can reach. */
export interface EditorChat {
  model: string;
  messages: { role: 'user' | 'assistant'; parts: EditorChatPart[] }[];
  tools: { name: string; description: string; inputSchema: object }[];
}

export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  contextUsed?: number;
  contextSize?: number;
  cost?: { amount: number; currency: string };
}

export interface HashedFile {
  path: string;
  hash: string;
}

/** Hashes and paths only. `null` marks what the agent does not reveal. */
export interface AgentConditions {
  agent: string;
  agentVersion: string | null;
  model: string | null;
  thinking: string | null;
  mode: PermissionMode;
  modeRulesHash: string | null;
  systemPrompt: 'default' | { name: string; mode: 'append' | 'replace'; hash: string };
  skills: HashedFile[] | null;
}

export interface Conditions extends AgentConditions {
  revision: string | null;
  dirty: boolean;
  config: { hash: string; sources: string[] };
  contextFiles: HashedFile[];
}

export interface ForkPoint {
  identity: { thread: string; lastEntry: string; parent: string | null };
  /** The newest record's; null before the first run. */
  conditions: Conditions | null;
  records: { prompt: number; at: string; conditions: Conditions }[];
}

export interface TerminalLaunch {
  command: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
}
