export const ERROR_CODES = [
  // Guards: the operation would replace or lose something, and nothing was written.
  'PATCH_CONFLICT',
  'STALE',
  'WOULD_UNDO_WORK',
  'BRANCH_CHANGED',
  'WOULD_LOSE_WORK',
  'RUN_ACTIVE',
  'TERMINAL_ACTIVE',
  'UNSAVED_CHANGES',
  'UNRESOLVED_CONFLICTS',
  'CHECKOUT_BUSY',
  'CANNOT_COMMIT',
  'CONFIRMATION_NEEDED',
  // The request itself.
  'BAD_REQUEST',
  'NOT_FOUND',
  'AMBIGUOUS_ID',
  'NOTHING_TO_DO',
  'UNSAFE_PATH',
  'LIMIT_EXCEEDED',
  'FILES_REQUIRED',
  'UNAUTHORIZED',
  'FORBIDDEN',
  'CANCELLED',
  // The surroundings.
  'INVALID_CONFIG',
  'TREE_MISSING',
  'PROJECT_MISSING',
  'AGENT_FAILED',
  'NO_MODEL',
  'GIT_MISSING',
  'GIT_FAILED',
  'DISK_FULL',
  'IO_FAILED',
  'DAMAGED_DATA',
  'NEWER_FORMAT',
  'BACKEND_UNAVAILABLE',
  'INTERNAL',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** The refusals that a person may override by naming them in `allow`. */
export const ALLOWABLE_CODES = ['WOULD_UNDO_WORK', 'BRANCH_CHANGED', 'TERMINAL_ACTIVE'] as const;
export type AllowableCode = (typeof ALLOWABLE_CODES)[number];

export interface Conflict {
  path: string;
  why: 'edited' | 'created' | 'deleted' | 'unsaved' | 'blocked';
  /** Unified hunks from the base to each side. Absent for binary files and long lists. */
  yours?: string;
  theirs?: string;
}

export interface Loss {
  kind: 'change' | 'unsnapshotted' | 'commit' | 'ignored' | 'unreadable';
  /** A path in the tree, or a commit's id. */
  path: string;
  detail?: string;
}

export interface ErrorDetails {
  conflicts?: Conflict[];
  paths?: string[];
  losses?: Loss[];
  token?: string;
  /** For AMBIGUOUS_ID. */
  candidates?: { id: string; title: string }[];
  /** For BRANCH_CHANGED. */
  branches?: { thread: string | null; checkout: string | null };
  /** For RUN_ACTIVE and TERMINAL_ACTIVE: the thread that is held, which with trees off may be another than the one asked about. */
  holder?: string;
  /** For TERMINAL_ACTIVE: the terminal agent has ended, and only its mark is left. */
  gone?: boolean;
  /** For INVALID_CONFIG. */
  file?: string;
  line?: number;
  key?: string;
  /** The thread that holds the prompt of a run that failed. */
  thread?: string;
}

export interface ErrorBody extends ErrorDetails {
  code: ErrorCode;
  message: string;
}

/** A message says what happened, to what, and what to do next. */
export class OffshootError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }

  static from({ code, message, ...details }: ErrorBody): OffshootError {
    return new OffshootError(code, message, details);
  }
}

export function isRefusal(error: unknown, ...codes: ErrorCode[]): error is OffshootError {
  return error instanceof OffshootError && codes.includes(error.code);
}

export function toErrorBody(error: unknown): ErrorBody {
  if (error instanceof OffshootError) return { code: error.code, message: error.message, ...error.details };
  if (!(error instanceof Error)) return { code: 'INTERNAL', message: String(error) };
  if (error.name === 'AbortError') return { code: 'CANCELLED', message: 'Cancelled.' };
  const { code, syscall } = error as { code?: unknown; syscall?: unknown };
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    return { code: 'DISK_FULL', message: `The disk is full (${error.message}). Free some space and try again.` };
  }
  return { code: syscall ? 'IO_FAILED' : 'INTERNAL', message: error.message };
}
