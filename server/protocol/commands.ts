import type { AgentChoice } from './agents';
import type { Changeset } from './changesets';
import type { Attachment } from './threads';

type OfThread = { thread: string };
type Nothing = Record<string, never>;

/** The changeset that a person had before them. */
export type SeenChangeset = Pick<Changeset, 'token' | 'base' | 'snapshot'>;
type Chosen = OfThread & { files?: string[]; expect?: string; seen?: SeenChangeset };

/** The editor commands that pages and other features start, each with its one argument. Ids get the prefix `offshoot.`. */
export interface Commands {
  newThread: { project?: string };
  newThreadWithOptions: { project?: string };
  tryShellCommand: { project?: string };
  openThread: OfThread;
  switchThread: Nothing;
  renameThread: OfThread;
  deleteThread: OfThread;
  archiveThread: OfThread;
  deleteCleanThreads: { project?: string };
  repairTree: OfThread;
  restore: OfThread & { prompt?: number; snapshot?: string };
  restoreFile: OfThread & { snapshot?: string };
  compareSnapshots: OfThread & { snapshot?: string };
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
  reviewNextFiles: OfThread & { skip: number };
  land: Chosen;
  drop: Chosen;
  /** As `land` and `drop`, with no icon, so that the review's title bar spells them out. */
  landReviewed: Chosen;
  dropReviewed: Chosen;
  release: OfThread;
  undoLanding: { project: string; landing?: string };
  showLanding: { project: string; landing: string };
  sendComments: OfThread;
  updateAndReview: OfThread;
  askAgentToResolve: OfThread;
  update: OfThread;
  resolveConflicts: OfThread & { path?: string };
  verify: OfThread;
  commitToBranch: Chosen;
  runSetup: OfThread;
  showBuilt: OfThread;
  preview: OfThread & { page?: string };
  openTreeFile: OfThread & { path: string; line?: number };
  openTerminal: OfThread & { agent?: string };
  startTerminalAgent: { project?: string };
  removeApiKey: Nothing;
  setApiKey: { provider?: string };
  useLocalServer: { project: string };
  showProjects: Nothing;
  showProjectSettings: { project: string; tab?: 'worktree' | 'storage' };
  showStorage: Nothing;
  installCli: Nothing;
  showLog: Nothing;
  showWalkthrough: Nothing;
  refresh: Nothing;
}

export type CommandName = keyof Commands;
