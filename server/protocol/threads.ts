import type { AgentChoice, AgentOffer, Conditions, Isolation, Usage } from './agents';
import type { ChangesetBrief, ChangesetOutcome, CommandResult, FileChange, Skipped, VerifyReport } from './changesets';
import type { ErrorBody } from './errors';
import { applyOutput, type Item, type Output } from './transcript';

export interface TreeInfo {
  kind: 'worktree' | 'copy' | 'off';
  /** The checkout's own path when trees are off. */
  path: string;
  branch: string | null;
}

export type ThreadState = 'idle' | 'settingUp' | 'running' | 'needsYou' | 'cutOff' | 'archived' | 'treeMissing' | 'damaged';

export interface ThreadSummary {
  id: string;
  title: string;
  project: string;
  /** The folder that changes land in: the project, or its repository under `threads.scope: "repository"`. */
  checkout: string;
  parent: string | null;
  parentTitle: string | null;
  tree: TreeInfo;
  /** Where agents and terminals start. */
  cwd: string;
  state: ThreadState;
  /** Why the thread is damaged or its tree is missing. */
  problem?: string;
  createdAt: string;
  updatedAt: string;
  promptCount: number;
  choice: AgentChoice;
  /** The model of its last run. */
  recordedModel: string | null;
  /** What Land would take. */
  changes: ChangesetBrief | null;
  /** How many more files land only when chosen by name. */
  held: number;
  /** A terminal agent is open in the tree. */
  terminal: boolean;
  /** The prompt that a fork hands back, unsent. */
  draft: string | null;
  /** What was attached to that prompt, with paths in the fork's own tree. */
  draftAttachments: Attachment[];
}

/** What a thread without a sandbox says about that. */
export function unsandboxedNote({ tree, isolation }: Pick<ThreadDetail, 'tree' | 'isolation'>): string {
  const shares = tree.kind === 'worktree' ? ", and it shares git's refs, stash, config and remotes with your checkout" : '';
  return `This thread's shell is not sandboxed${shares}. ${isolation.why}`;
}

export type StopReason = 'end_turn' | 'max_tokens' | 'max_turn_requests' | 'refusal' | 'cancelled' | 'error' | 'cut_off';

export interface Attachment {
  /** Relative to the thread's `cwd`, or absolute in its checkout or tree. */
  path: string;
  selection?: { startLine: number; endLine: number; text: string };
}

export interface Prompt {
  /** Counts from 1. */
  number: number;
  text: string;
  attachments: Attachment[];
  at: string;
  choice: AgentChoice;
  /** The snapshot at the start of its run. */
  snapshot: string;
  items: Item[];
  end: RunEnd | null;
}

export interface RunEnd {
  stopReason: StopReason;
  error?: ErrorBody;
  ms: number;
  usage: Usage;
  snapshot: string;
  files: FileChange[];
  /** Checkout files that changed during the run. */
  changedOutside: string[];
}

export type SnapshotReason = 'start' | 'setup' | 'prompt' | 'runEnd' | 'manual' | 'settled' | 'safety' | 'archive';

export interface SnapshotInfo {
  id: string;
  at: string;
  reason: SnapshotReason;
  label: string;
  prompt: number | null;
  skipped: Skipped[];
}

/** Something that happened to the thread between prompts. */
export interface Notice {
  id: string;
  at: string;
  /** It is shown after this prompt; 0 is before the first. */
  afterPrompt: number;
  kind: 'restored' | 'forked' | 'landed' | 'unlanded' | 'dropped' | 'updated' | 'committed' | 'info' | 'warning';
  text: string;
  action?: 'undoRestore' | 'runSetup' | 'resolveConflicts';
}

export interface SetupReport {
  status: 'running' | 'passed' | 'failed' | 'stopped';
  copied: string[];
  commands: CommandResult[];
  /** Why it failed, when no command did. */
  problem?: string;
}

export interface ThreadDetail extends ThreadSummary {
  prompts: Prompt[];
  snapshots: SnapshotInfo[];
  notices: Notice[];
  setup: SetupReport | null;
  verify: VerifyReport | null;
  offer: AgentOffer | null;
  isolation: Isolation;
  /** HTML pages in the tree's top two levels. */
  pages: string[];
}

export type ThreadEvent =
  | { type: 'summary'; summary: ThreadSummary }
  | { type: 'prompt'; prompt: Prompt }
  | { type: 'output'; prompt: number; output: Output }
  | { type: 'snapshot'; snapshot: SnapshotInfo }
  | { type: 'notice'; notice: Notice }
  /** While commands run, these two repeat a few times a second with the output so far. */
  | { type: 'setup'; setup: SetupReport }
  | { type: 'verify'; verify: VerifyReport }
  | { type: 'offer'; offer: AgentOffer }
  | { type: 'pages'; pages: string[] }
  | { type: 'deleted' };

export function applyThreadEvent(thread: ThreadDetail, event: ThreadEvent): ThreadDetail {
  switch (event.type) {
    case 'summary':
      return { ...thread, problem: undefined, ...event.summary };
    case 'prompt':
      return { ...thread, prompts: thread.prompts.toSpliced(event.prompt.number - 1, 1, event.prompt) };
    case 'output': {
      const prompt = thread.prompts[event.prompt - 1];
      if (!prompt) return thread;
      return applyThreadEvent(thread, { type: 'prompt', prompt: { ...prompt, items: applyOutput(prompt.items, event.output) } });
    }
    case 'snapshot':
      return { ...thread, snapshots: [...thread.snapshots, event.snapshot] };
    case 'notice':
      return { ...thread, notices: [...thread.notices, event.notice] };
    case 'setup':
      return { ...thread, setup: event.setup };
    case 'verify':
      return { ...thread, verify: event.verify };
    case 'offer':
      return { ...thread, offer: event.offer };
    case 'pages':
      return { ...thread, pages: event.pages };
    case 'deleted':
      return thread;
  }
}

export interface RunResult {
  thread: string;
  prompt: number;
  stopReason: StopReason;
  /** The agent's answer, or the shell's output. */
  text: string;
  /** Why the run failed, when `stopReason` is `error`. */
  error?: ErrorBody;
  usage: Usage;
  /** Questions that were answered no because nobody was there to ask. */
  denied: string[];
  /** Null with trees off. */
  changeset: ChangesetOutcome | null;
}

export type RestoreTarget = { prompt: number } | { snapshot: string } | { undo: true };

export interface RestorePreview {
  /** Snapshot ids: the files now (pass it as `expect`), and the files to come. */
  current: string;
  target: string;
  label: string;
  files: FileChange[];
  /** With trees off: changes that this thread did not make. `by` is a thread's title, or null for the user. */
  others: { path: string; by: string | null }[];
}

export interface TreeStatus {
  branch: string | null;
  head: string | null;
  /** Commits of the thread's own. */
  ahead: number;
  /** Files that `git status` lists. */
  dirty: number;
}

export interface Comparison {
  threads: {
    id: string;
    title: string;
    project: string;
    state: ThreadState;
    snapshot: string;
    ms: number;
    usage: Usage;
    answer: string;
    changes: ChangesetBrief | null;
    verify: VerifyReport | null;
  }[];
  /** A row for each condition that differs, with a value for each thread. */
  differences: { condition: keyof Conditions; values: string[] }[];
  /** From the first thread's tree to each other's, with hunks. */
  diffs: { from: string; to: string; files: FileChange[] }[];
}
