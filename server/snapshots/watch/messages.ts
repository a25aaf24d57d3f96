/** Folders are named by number, so that one that is opened again starts clean. */
export type WatchCommand =
  | { type: 'watch'; folder: number; root: string; paths: string[] }
  /** Stops watching these paths and all below them. */
  | { type: 'retire'; folder: number; paths: string[] }
  | { type: 'drain'; folder: number }
  | { type: 'close'; folder: number };

export interface WatchReport {
  /** Paths that had an event since the last drain. */
  paths: string[];
  /** Events may have been lost. */
  doubt: boolean;
  /** A watch could not be set, so the folder cannot be watched. */
  failure?: string;
}

export type WatchRequest = WatchCommand & { ticket: number };

export type WatchReply = { ticket: number; report: WatchReport } | { active: number };
