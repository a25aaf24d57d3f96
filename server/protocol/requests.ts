import type { AgentChoice, AgentOffer, AgentSurvey, EditorModel, ForkPoint, TerminalLaunch } from './agents';
import type {
  Changeset,
  FileChange,
  Landing,
  LandResult,
  MergeConflict,
  ReviewComment,
  Skipped,
  UpdateResult,
  VerifyReport,
} from './changesets';
import type { AllowableCode } from './errors';
import type { DeletePreview, Diagnosis, ProjectInfo, ProjectSettings, StorageReport, Trust } from './projects';
import type {
  Attachment,
  Comparison,
  RestorePreview,
  RestoreTarget,
  RunResult,
  SetupReport,
  ThreadDetail,
  ThreadSummary,
  TreeStatus,
} from './threads';

type Request<Params, Result> = { params: Params; result: Result };
type Nothing = Record<string, never>;

/** A thread's id, or its start. */
interface OfThread {
  thread: string;
}
/** An absolute path. */
interface OfProject {
  project: string;
}
interface Guarded {
  allow?: AllowableCode[];
}
interface Chosen extends OfThread, Guarded {
  /** Files or folders. Default: every file that is not held. */
  files?: string[];
  /** The token of the changeset that the person saw. */
  expect?: string;
}

/** What the backend knows of one connection. It is kept in memory only. */
export interface ClientFacts {
  /** Runs that this client asks for use it. */
  env: Record<string, string>;
  /** `all`: a window, which can answer any run's question. `own`: a terminal, for its own runs. */
  answers: 'all' | 'own' | 'none';
  /** API keys from the editor's secret storage, by provider id. */
  keys: Record<string, string>;
  editorModels: EditorModel[];
  /** Absolute paths of files with unsaved changes in an editor. */
  unsaved: string[];
}

export interface NewThread extends OfProject {
  title?: string;
  choice?: Partial<AgentChoice>;
  tree?: 'on' | 'off';
  scope?: 'folder' | 'repository';
  /** For a folder that is too large to copy: the files that the tree holds. */
  files?: string[];
  /** The first prompt, if it is known: each `@path` in it counts as one of `files`. */
  text?: string;
}

export interface Ask {
  /** Starting with `!` makes it a shell command in any thread. */
  text: string;
  attachments?: Attachment[];
  choice?: Partial<AgentChoice>;
  changeset?: 'auto' | 'keep';
}

export interface Requests {
  'client/update': Request<Partial<ClientFacts>, null>;
  'backend/stop': Request<{ onlyIfIdle?: boolean }, { stopping: boolean }>;
  /** Answers once background work (spares, the trash, compaction) has ended. */
  'backend/settle': Request<Nothing, { pid: number }>;
  'backend/doctor': Request<OfProject, Diagnosis>;

  /** A path inside a tree gives that thread's project. With `search`, a sub-folder gives the project around it. */
  'project/resolve': Request<{ path: string; search?: boolean }, ProjectInfo & { thread: string | null }>;
  /** Every project with stored data, and those in `include`. */
  'project/list': Request<{ include?: string[] }, ProjectInfo[]>;
  'project/settings': Request<OfProject, ProjectSettings>;
  /** `values` is by dotted key; null removes a key. */
  'project/save': Request<OfProject & { layer: 'local' | 'shared' | 'user'; values: Record<string, unknown> }, ProjectSettings>;
  /** Trusts the project and approves its files as they are now, or only `file`. */
  'project/trust': Request<OfProject & { expect?: string; file?: string }, Trust>;
  'project/revoke': Request<OfProject, Trust>;
  'agents/survey': Request<OfProject, AgentSurvey>;
  /** Lists the models of an OpenAI-compatible server that the user named. */
  'agents/serverModels': Request<{ baseUrl: string }, string[]>;

  /** Answers once the tree exists. Setup goes on, and the first run waits for it. */
  'thread/new': Request<NewThread, ThreadSummary>;
  'thread/list': Request<{ project?: string }, ThreadSummary[]>;
  'thread/summary': Request<OfThread, ThreadSummary>;
  'thread/get': Request<OfThread, ThreadDetail>;
  /** As `thread/get`, and every later change comes as `thread/event`. Each watch needs its own unwatch. */
  'thread/watch': Request<OfThread, ThreadDetail>;
  'thread/unwatch': Request<OfThread, null>;
  /** Rebuilds an archived tree, and starts the agent ahead of need. The offer is null for shell and terminal. */
  'thread/prepare': Request<OfThread, AgentOffer | null>;
  'thread/update': Request<OfThread & { title?: string; choice?: Partial<AgentChoice> }, ThreadSummary>;
  /** Paths in the tree that match, for `@file`. */
  'thread/files': Request<OfThread & { query: string }, string[]>;
  'thread/fork': Request<OfThread & { prompt?: number; now?: boolean; takeContext?: boolean }, ThreadSummary>;
  /** Context files that are newer in the checkout than they would be in the fork. */
  'thread/forkPreview': Request<OfThread & { prompt?: number; now?: boolean }, { newerContext: string[] }>;
  'thread/forkPoint': Request<OfThread, ForkPoint>;
  'thread/compare': Request<{ threads: string[] }, Comparison>;
  /** Forks now once for each way, and answers as soon as the runs have started. */
  'thread/tryWays': Request<OfThread & { text: string; attachments?: Attachment[]; ways: Partial<AgentChoice>[] }, ThreadSummary[]>;
  'thread/deletePreview': Request<OfThread, DeletePreview>;
  'thread/delete': Request<OfThread & { confirm?: string }, { deleted: string }>;
  'thread/archive': Request<OfThread & Guarded, ThreadSummary>;

  /** Answers when the run ends. A run that started and failed is a result with `stopReason: "error"`. */
  'run/ask': Request<OfThread & Ask, RunResult>;
  'run/continue': Request<OfThread & Pick<Ask, 'changeset'>, RunResult>;
  /** Stops the run, setup or checks, and answers once they have ended. */
  'run/cancel': Request<OfThread, ThreadSummary>;
  'run/answer': Request<OfThread & { question: string; option: string }, null>;
  'run/review': Request<OfThread & { comments: ReviewComment[] }, RunResult>;
  'run/resolveConflicts': Request<OfThread, RunResult>;

  /** With `agent`, that terminal agent's launch; without, the user's shell in the tree (`command` is then empty). */
  'terminal/launch': Request<OfThread & { agent?: string }, TerminalLaunch>;
  /** Marks the terminal agent as live while `pid` lives. */
  'terminal/started': Request<OfThread & { pid: number }, null>;
  'terminal/ended': Request<OfThread, null>;

  /** Null for a copy. */
  'tree/status': Request<OfThread, TreeStatus | null>;
  /** Runs setup again or, while it runs, waits for it. */
  'tree/setup': Request<OfThread, SetupReport>;
  /** Answers once setup has ended; null when there is none. */
  'tree/awaitSetup': Request<OfThread, SetupReport | null>;
  /** Reconnects the tree to git, or rebuilds it from its last snapshot. `project` is where a moved project is now. */
  'tree/repair': Request<OfThread & { project?: string }, ThreadSummary>;
  'tree/preview': Request<OfThread & { page?: string }, { url: string }>;

  'snapshot/take': Request<OfThread, { id: string; skipped: Skipped[] }>;
  /** `to` defaults to the files now. */
  'snapshot/diff': Request<OfThread & { from: string; to?: string; hunks?: boolean }, { from: string; to: string; files: FileChange[] }>;
  /** Null when the snapshot has no such file. */
  'snapshot/read': Request<OfProject & { snapshot: string; path: string }, { base64: string } | null>;
  'snapshot/restorePreview': Request<OfThread & { to: RestoreTarget; files?: string[] }, RestorePreview>;
  'snapshot/restore': Request<
    OfThread & Guarded & { to: RestoreTarget; files?: string[]; expect?: string },
    { restored: string; safety: string; files: FileChange[] }
  >;

  /** The changesets that hold any file. */
  'changeset/list': Request<{ project?: string }, Changeset[]>;
  'changeset/get': Request<OfThread & { hunks?: boolean }, Changeset>;
  'changeset/land': Request<Chosen, LandResult>;
  'changeset/drop': Request<Chosen, { files: FileChange[]; safety: string }>;
  'changeset/release': Request<OfThread, { released: boolean }>;
  'changeset/update': Request<OfThread & Guarded, UpdateResult>;
  'changeset/conflicts': Request<OfThread, MergeConflict[]>;
  /** Takes one side, or with `asIs` accepts the tree's file. A text conflict also clears once its markers are gone. */
  'changeset/resolve': Request<OfThread & { path: string; take: 'thread' | 'checkout' | 'asIs' }, MergeConflict[]>;
  'changeset/verify': Request<OfThread, VerifyReport>;
  'changeset/commit': Request<Chosen & { branch: string; message: string }, { branch: string; commit: string; remote: string | null }>;
  'changeset/push': Request<OfThread & { branch: string }, { remote: string; url: string | null }>;
  /** Newest first. */
  'changeset/history': Request<OfProject, Landing[]>;
  /** `landing` defaults to the newest that is not undone. */
  'changeset/undo': Request<OfProject & Guarded & { landing?: string }, { landing: string; files: FileChange[] }>;

  'storage/report': Request<{ project?: string }, StorageReport>;
  /** Deletes those of `threads` that are still clean. */
  'storage/deleteClean': Request<{ threads: string[] }, { deleted: string[]; kept: string[] }>;
  'storage/emptyTrash': Request<Nothing, StorageReport['stuck']>;
}

export type Method = keyof Requests;
export type Params<M extends Method> = Requests[M]['params'];
export type Result<M extends Method> = Requests[M]['result'];
