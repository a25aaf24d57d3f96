import { constants, lstatSync, readdirSync, type PathLike, type Stats } from 'node:fs';
import { hasCode, isAbsent } from '../../system/files';
import { childPath, onDisk, pathFromBytes } from '../../system/paths';

/** A stamp is what `lstat` says of a name, as five numbers in a row of an array. */
export const STAMP = 5;
export const [MODE, SIZE, MTIME, CTIME, INODE] = [0, 1, 2, 3, 4] as const;
export type Stamp = Float64Array;

/** A folder's names, joined by `/`, and a stamp for each. */
export interface Stamped {
  names: string;
  stamps: Float64Array;
}

export type Kind = 'file' | 'link' | 'folder' | 'other';

export function kindOf(stamp: Stamp): Kind {
  const type = (stamp[MODE] ?? 0) & constants.S_IFMT;
  return type === constants.S_IFREG ? 'file' : type === constants.S_IFDIR ? 'folder' : type === constants.S_IFLNK ? 'link' : 'other';
}

export function namesOf({ names }: Stamped): string[] {
  return names ? names.split('/') : [];
}

export function stampsByName(folder: Stamped | undefined): Map<string, Stamp> {
  return new Map(folder ? namesOf(folder).map((name, row) => [name, folder.stamps.subarray(row * STAMP, (row + 1) * STAMP)]) : []);
}

export function sameStamps(a: Float64Array | undefined, b: Float64Array | undefined): boolean {
  if (!a || !b || a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** A file can change again within the clock tick that stamped it. Such a stamp gets a NaN, so that it equals nothing. */
function isRacy(timeMs: number, now: number): boolean {
  return Math.abs(now - timeMs) < (timeMs % 1000 === 0 ? 2100 : 20);
}

export function writeStamp(stats: Stats, now: number, stamps: Float64Array, at: number): void {
  stamps[at + MODE] = stats.mode;
  stamps[at + INODE] = stats.ino;
  if (stats.isDirectory()) return; // its own names are stamped instead
  stamps[at + SIZE] = stats.size;
  stamps[at + MTIME] = stats.mtimeMs;
  stamps[at + CTIME] = isRacy(stats.ctimeMs, now) || isRacy(stats.mtimeMs, now) ? NaN : stats.ctimeMs;
}

const DENIED = ['EACCES', 'EPERM', 'EBUSY', 'ENAMETOOLONG'];
const NO_THROW = { throwIfNoEntry: false } as const;

/** False when the name is gone. A name that cannot be examined gets the mode 0. */
export function stampInto(path: PathLike, now: number, stamps: Float64Array, at: number): boolean {
  try {
    const stats = lstatSync(path, NO_THROW);
    if (stats) writeStamp(stats, now, stamps, at);
    return stats !== undefined;
  } catch (error) {
    if (isAbsent(error)) return false;
    if (hasCode(error, ...DENIED)) return true;
    throw error;
  }
}

export function readNames(folder: PathLike): string[] {
  const names = readdirSync(folder);
  return names.some((name) => name.includes('\ufffd')) ? readdirSync(folder, 'buffer').map((name) => pathFromBytes(name)) : names;
}

/** Null for a folder that cannot be read. One that is gone has no names. */
export function stampFolder(folder: string): Stamped | null {
  let names: string[] = [];
  try {
    names = readNames(onDisk(folder));
  } catch (error) {
    if (hasCode(error, ...DENIED)) return null;
    if (!isAbsent(error)) throw error;
  }
  const now = Date.now();
  const stamps = new Float64Array(names.length * STAMP);
  let rows = 0;
  const present = names.filter((name) => stampInto(onDisk(folder, name), now, stamps, rows * STAMP) && ++rows);
  return { names: present.join('/'), stamps: rows === names.length ? stamps : stamps.slice(0, rows * STAMP) };
}

export function stampFolders(paths: string[], { root }: { root: string }): (Stamped | null)[] {
  return paths.map((path) => stampFolder(childPath(root, path)));
}
