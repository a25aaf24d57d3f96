import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../snapshots/diff';
import { readTextIfPresent } from '../system/files';

/** What the rail needs of a changeset. It is cached on disk, so that listing threads opens no tree. */
export interface Brief {
  token: string;
  files: number;
  /** Files that land only when chosen by name. The other counts leave them out. */
  held?: number;
  added: number;
  removed: number;
  /** Those that would land. */
  changes: Change[];
  wouldConflict: string[];
}

const FILE = 'brief.json';

export function loadBrief(threadDir: string): Brief | undefined {
  try {
    return (JSON.parse(readTextIfPresent(join(threadDir, FILE)) ?? 'null') as Brief | null) ?? undefined;
  } catch {
    return undefined; // it is made again when the changeset is next looked at
  }
}

export function saveBrief(threadDir: string, brief: Brief | undefined): void {
  writeFileSync(join(threadDir, FILE), JSON.stringify(brief ?? null));
}
