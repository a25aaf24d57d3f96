import type { AgentChoice } from './agents';
import type { Attachment } from './threads';

type OfThread = { thread: string };

/** The editor commands that pages and other features start, each with its one argument. Ids get the prefix `offshoot.`. */
export interface Commands {
  newThread: { project?: string };
  openThread: OfThread;
  renameThread: OfThread;
  deleteThread: OfThread;
  archiveThread: OfThread;
  deleteCleanThreads: { project?: string };
  repairTree: OfThread;
  restore: OfThread & { prompt?: number };
  undoRestore: OfThread;
  showTimeline: OfThread;
  /** Opens the diff between two snapshots. */
  showSnapshotDiff: { project: string; from: string; to: string; title: string; thread: string; path?: string };
  fork: OfThread & { prompt?: number };
  forkNow: OfThread;
  showForkPoint: OfThread;
  compare: { threads: string[] };
  trySeveralWays: OfThread & { text?: string; attachments?: Attachment[]; ways?: Partial<AgentChoice>[] };
  addSelection: Partial<OfThread>;
  stop: OfThread;
  review: OfThread & { path?: string };
  land: OfThread & { files?: string[]; expect?: string };
  drop: OfThread & { files?: string[]; expect?: string };
  update: OfThread;
  resolveConflicts: OfThread;
  verify: OfThread;
  commitToBranch: OfThread;
  runSetup: OfThread;
  showBuilt: OfThread;
  preview: OfThread & { page?: string };
  openTreeFile: OfThread & { path: string; line?: number };
  openTerminal: OfThread & { agent?: string };
  setApiKey: { provider?: string };
  useLocalServer: { project: string };
  showProjects: Record<string, never>;
  showProjectSettings: { project: string; tab?: 'worktree' | 'storage' };
  showStorage: Record<string, never>;
}

export type CommandName = keyof Commands;
