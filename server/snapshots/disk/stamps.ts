import { constants, lstatSync, readdirSync, type PathLike, type Stats } from 'node:fs';
import { isAbsent, isDenied } from '../../system/files';
import { childPath, onDisk, pathFromBytes } from '../../system/paths';
import { firstWhere } from '../../system/search';

/** A stamp is what `lstat` says of a name, as five numbers in a row of an array. */
export const STAMP = 5;
export const [MODE, SIZE, MTIME, CTIME, INODE] = [0, 1, 2, 3, 4] as const;
export type Stamp = Float64Array;

/** A folder's names, sorted and joined by `/`, and a stamp for each. */
export interface Stamped {
  names: string;
  stamps: Float64Array;
}

export type Kind = 'file' | 'link' | 'folder' | 'other';

export function kindOf(stamp: Stamp): Kind {
  const type = (stamp[MODE] ?? 0) & constants.S_IFMT;
  return type === constants.S_IFREG ? 'file' : type === constants.S_IFDIR ? 'folder' : type === constants.S_IFLNK ? 'link' : 'other';
}

export function statOf(stamp: Stamp): Pick<Stats, 'size' | 'mtimeMs' | 'ctimeMs'> {
  return { size: stamp[SIZE] ?? 0, mtimeMs: stamp[MTIME] ?? 0, ctimeMs: stamp[CTIME] ?? 0 };
}

export function namesOf({ names }: Stamped): string[] {
  return names ? names.split('/') : [];
}

/** A folder's stamps, by name. */
export class StampTable {
  readonly names: string[];

  constructor(readonly stamped: Stamped = { names: '', stamps: new Float64Array() }) {
    this.names = namesOf(stamped);
  }

  at(row: number): Stamp {
    return this.stamped.stamps.subarray(row * STAMP, (row + 1) * STAMP);
  }

  /** -1 for a name that is not there. */
  rowOf(name: string): number {
    const row = firstWhere(this.names.length, (other) => (this.names[other] ?? name) >= name);
    return this.names[row] === name ? row : -1;
  }

  get(name: string): Stamp | undefined {
    const row = this.rowOf(name);
    return row < 0 ? undefined : this.at(row);
  }

  /** With these names set or removed. */
  with(edits: Map<string, Stamp | undefined>): StampTable {
    if (edits.size === 0) return this;
    const keepsNames = [...edits].every(([name, stamp]) => stamp && this.rowOf(name) >= 0);
    const names = keepsNames
      ? this.names
      : [...new Set([...this.names, ...edits.keys()])].filter((name) => !edits.has(name) || edits.get(name)).sort();
    const stamps = keepsNames ? this.stamped.stamps.slice() : new Float64Array(names.length * STAMP);
    const table = new StampTable({ names: keepsNames ? this.stamped.names : names.join('/'), stamps });
    for (const name of keepsNames ? edits.keys() : names) stamps.set(edits.get(name) ?? this.get(name) ?? [], table.rowOf(name) * STAMP);
    return table;
  }

  /** The names that either has. */
  union(other: StampTable): Iterable<string> {
    return other.names.length === 0 || other.stamped.names === this.stamped.names ? this.names : new Set([...this.names, ...other.names]);
  }
}

export function sameStamps(a: Float64Array | undefined, b: Float64Array | undefined): boolean {
  if (!a || !b || a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** A file can change again within the clock tick that stamped it. Such a stamp gets a NaN, so that it equals nothing. */
export function isRacy(timeMs: number, now: number): boolean {
  return Math.abs(now - timeMs) < (timeMs % 1000 === 0 ? 2100 : 20);
}

export function writeStamp(stats: Pick<Stats, 'mode' | 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>, stamps: Float64Array, at: number): void {
  stamps[at + MODE] = stats.mode;
  stamps[at + INODE] = stats.ino;
  if ((stats.mode & constants.S_IFMT) === constants.S_IFDIR) return; // its own names are stamped instead
  stamps[at + SIZE] = stats.size;
  stamps[at + MTIME] = stats.mtimeMs;
  stamps[at + CTIME] = stats.ctimeMs;
}

const NO_THROW = { throwIfNoEntry: false } as const;

/** False when the name is gone. A name that cannot be examined gets the mode 0. */
export function stampInto(path: PathLike, now: number, stamps: Float64Array, at: number): boolean {
  try {
    const stats = lstatSync(path, NO_THROW);
    if (!stats) return false;
    writeStamp(stats, stamps, at);
    if ((isRacy(stats.ctimeMs, now) || isRacy(stats.mtimeMs, now)) && !stats.isDirectory()) stamps[at + CTIME] = NaN;
    return true;
  } catch (error) {
    if (isAbsent(error)) return false;
    if (isDenied(error)) return true;
    throw error;
  }
}

export function stampOf(path: PathLike): Stamp | undefined {
  const stamp = new Float64Array(STAMP);
  return stampInto(path, Date.now(), stamp, 0) ? stamp : undefined;
}

export function readNames(folder: PathLike): string[] {
  const names = readdirSync(folder);
  return names.some((name) => name.includes('\ufffd')) ? readdirSync(folder, 'buffer').map((name) => pathFromBytes(name)) : names;
}

/** Null for a folder that cannot be read. One that is gone has no names. */
export function namesIfReadable(folder: PathLike): string[] | null {
  try {
    return readNames(folder);
  } catch (error) {
    if (isDenied(error)) return null;
    if (isAbsent(error)) return [];
    throw error;
  }
}

function stampFolder(folder: string): Stamped | null {
  const names = namesIfReadable(onDisk(folder))?.sort();
  if (!names) return null;
  const now = Date.now();
  const stamps = new Float64Array(names.length * STAMP);
  let rows = 0;
  const present = names.filter((name) => stampInto(onDisk(folder, name), now, stamps, rows * STAMP) && ++rows);
  return { names: present.join('/'), stamps: rows === names.length ? stamps : stamps.slice(0, rows * STAMP) };
}

export function stampFolders(paths: string[], { root }: { root: string }): (Stamped | null)[] {
  return paths.map((path) => stampFolder(childPath(root, path)));
}
