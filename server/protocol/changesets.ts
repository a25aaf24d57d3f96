import type { ErrorBody } from './errors';

export type FileStatus = 'added' | 'modified' | 'deleted' | 'renamed';

/** Paths are relative to the tree, with `/`. A byte that is not UTF-8 is carried as a lone surrogate, U+DC80 to U+DCFF. */
export interface FileChange {
  path: string;
  status: FileStatus;
  oldPath?: string;
  /** Line counts; absent for binary and very large files. */
  added?: number;
  removed?: number;
  binary?: boolean;
  /** Unified hunks, when asked for. */
  hunks?: string;
}

export interface ChangesetFile extends FileChange {
  /** Set when the file lands only if chosen by name. */
  held?: 'ignored' | 'copied' | 'setup';
  /** It undoes uncommitted work that the user carried in. */
  undoesWork?: boolean;
  /** An update left a conflict in it. */
  unresolved?: boolean;
}

export interface Skipped {
  path: string;
  why: string;
}

export interface Changeset {
  /** The thread's id. */
  id: string;
  title: string;
  /** Names exactly these changes, for `expect`. */
  token: string;
  /** Snapshot ids of the two sides, for `snapshot/read`. */
  base: string;
  snapshot: string;
  checkout: string;
  /** The tree's path. */
  stagedAt: string;
  files: ChangesetFile[];
  skipped: Skipped[];
  /** The dependency manifests that it touches. */
  manifests: string[];
  verify: VerifyReport | null;
}

/** What the rail shows of a changeset. */
export interface ChangesetBrief {
  files: number;
  added: number;
  removed: number;
  /** Paths that the user has changed too, so that landing would be refused. */
  wouldConflict: string[];
  unresolved: string[];
  overlaps: { thread: string; paths: string[] }[];
}

export interface CommandResult {
  command: string;
  outcome: 'running' | 'passed' | 'failed' | 'timedOut' | 'stopped';
  exitCode: number | null;
  ms: number;
  /** The end of its output, without terminal escapes. */
  output: string;
  truncated: boolean;
}

export interface VerifyReport {
  status: 'running' | 'passed' | 'failed' | 'none';
  /** The headline and then, if a manifest is touched, a line that says so. */
  summary: string;
  snapshot: string;
  stale: boolean;
  manifests: string[];
  checks: CommandResult[];
}

export interface Landing {
  id: string;
  at: string;
  thread: string;
  title: string;
  project: string;
  checkout: string;
  files: FileChange[];
  /** Snapshot ids that hold the landed paths before and after. */
  before: string;
  after: string;
  undone: boolean;
}

export interface LandResult {
  landing: string;
  files: FileChange[];
  /** How many files stay staged. */
  remaining: number;
  /** Threads that tried the same prompt another way. */
  rivals: string[];
}

/** Each side is a snapshot id, for the merge editor. */
export interface MergeConflict {
  path: string;
  why: 'text' | 'binary' | 'deleted' | 'blocked';
  base: string;
  checkout: string;
  thread: string;
}

export interface UpdateResult {
  files: FileChange[];
  conflicts: MergeConflict[];
  safety: string;
}

export interface ChangesetOutcome {
  id: string;
  outcome: 'landed' | 'dropped' | 'kept';
  why: string;
  files: ChangesetFile[];
  stagedAt: string | null;
  conflicts: { path: string }[];
  changedOutside: string[];
  landing?: string;
  verify?: VerifyReport;
  /** The refusal that kept it. */
  refusal?: ErrorBody;
}

export interface ReviewComment {
  path: string;
  side: 'base' | 'tree';
  line: number;
  endLine: number;
  quote: string;
  text: string;
}
