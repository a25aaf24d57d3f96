import type { AgentChoice, AgentConditions, AgentOffer, EditorModel, Usage } from '../protocol/agents';
import type { ChatRelay } from '../protocol/connection';
import type { Config } from '../protocol/projects';
import type { Attachment, StopReason } from '../protocol/threads';
import type { Output, Question } from '../protocol/transcript';

/** What a sandboxed process may and may not touch. All paths are absolute and real. */
export interface Confinement {
  /** OFFSHOOT_HOME: hidden, but for the tree, the thread's state folder and the running build. */
  home: string;
  /** Read-only. */
  checkout: string;
  /** Writable. */
  tree: string;
  /** The user's repository, for a worktree: its common folder, and the tree's own folder in that. */
  git?: { commonDir: string; treeGitDir: string };
}

/** Where a thread's processes run. */
export interface Workplace {
  thread: string;
  /** The tree's root, or the checkout's with trees off. File tools stay inside it. */
  root: string;
  cwd: string;
  /** The whole environment. It never holds a stored key. */
  env: Record<string, string>;
  /** Absent with trees off or `threads.sandbox: "off"`. */
  confinement?: Confinement;
}

/** An agent's own record of where its conversation stood when a run ended. Only `agents/` reads `state`. */
export interface ConversationMark {
  agent: string;
  /** The thread that it was made in; a fork inherits its parent's. */
  thread: string;
  state: unknown;
}

/** What a client brings that can serve as a model. */
export interface ModelAccess {
  env: Record<string, string>;
  keys: Record<string, string>;
  editorModels: EditorModel[];
  chat: ChatRelay;
}

export interface AgentContext {
  workplace: Workplace;
  /** A folder of the thread's own for the agent's conversation file. It may not exist yet. */
  stateDir: string;
  config: Config;
  choice: AgentChoice;
  access: ModelAccess;
  /** The newest mark of this thread, from any agent. */
  mark?: ConversationMark;
  /** The conversation so far as text, to seed an agent that cannot resume or fork it. Empty when there is none. */
  transcript(): string;
}

export interface RunRequest {
  text: string;
  /** Paths are absolute, in the tree. */
  attachments: Attachment[];
  /** What happened since the last run (a restore, a fork, an update), to be told before the text. */
  notices: string[];
  /** Pick up a run that was cut off; `text` is the prompt that it was working on. */
  resume: boolean;
}

/** The tools and the audience of one run. */
export interface RunHost {
  signal: AbortSignal;
  /** Called once, before any output. */
  started(conditions: AgentConditions): void;
  /** Called as soon as there is a conversation to resume, and when the run ends. */
  marked(mark: ConversationMark): void;
  /** Item ids are unique within the thread. Text has no terminal escapes, and its amount is bounded. */
  output(output: Output): void;
  offer(offer: AgentOffer): void;
  /** Resolves to the chosen option's id, or null for no. */
  ask(question: Question): Promise<string | null>;
  /** The changeset's status for a path relative to the root, such as "modified", or undefined. */
  staged(path: string): Promise<string | undefined>;
  /** Runs the project's checks and returns the report as text. */
  verify(): Promise<string>;
}

export interface RunOutcome {
  stopReason: Exclude<StopReason, 'error' | 'cut_off'>;
  /** Of this run alone. */
  usage: Usage;
}
