import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ObjectFormat } from '../../git/repository';
import { OffshootError } from '../../protocol/errors';
import { readTextIfPresent, syncAndClose, syncFolder } from '../../system/files';
import { digest } from '../../system/hash';
import { allFinished } from '../../system/pace';
import { childPath, onDisk } from '../../system/paths';
import type { Plan } from './plan';

/** Everything needed to finish or take back one `apply`, written before its first change. */
export interface Journal extends Omit<Plan, 'conflicts'> {
  id: string;
  root: string;
  format: ObjectFormat;
  /** The store and the logs are named relative to the journal's folder. */
  store: string;
  /** The apply has happened once any of these lines is in its log. */
  lines: { file: string; line: string }[];
}

export const TEMPORARY_NAME = /^\.offshoot-[0-9a-f]{8}-\d+\.(new|old)$/;

/** Where a step's new content waits, or its displaced content is kept. */
export function temporary({ id, root, steps }: Journal, row: number, side: 'new' | 'old'): string | Buffer {
  return onDisk(root, childPath(steps[row]?.near ?? '', `.offshoot-${id}-${row}.${side}`));
}

export function journalPath(folder: string, { id }: Journal): string {
  return join(folder, `${id}.journal`);
}

/** Writes it at once, or throws. The promise is for its reaching the disk, which other syncs can share. */
export function writeJournal(folder: string, journal: Journal): Promise<unknown> {
  const path = journalPath(folder, journal);
  const json = JSON.stringify(journal);
  const descriptor = openSync(path, 'wx', 0o600);
  try {
    writeFileSync(descriptor, `${digest(json)} ${json}\n`);
  } catch (error) {
    closeSync(descriptor);
    rmSync(path);
    throw error;
  }
  return allFinished([syncAndClose(descriptor), syncFolder(folder)]);
}

/** Undefined for one that is gone or torn. Without its last byte it was never synced, so nothing was changed on its word. */
export function readJournal(path: string): Journal | undefined {
  const text = readTextIfPresent(path);
  if (!text?.endsWith('\n')) return undefined;
  const json = text.slice(text.indexOf(' ') + 1, -1);
  if (text.startsWith(`${digest(json)} `)) return JSON.parse(json) as Journal;
  throw new OffshootError('DAMAGED_DATA', `The journal ${path} is damaged, so the files that it names were left as they are.`, {
    file: path,
  });
}
