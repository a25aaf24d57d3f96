import { constants, copyFileSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { INDEX_STAT_FIELDS } from '../../git/index-file';
import { hasCode, isAbsent, isDenied } from '../../system/files';
import { childPath, onDisk } from '../../system/paths';
import { CTIME, kindOf, MTIME, namesOf, sameStamps, STAMP, stampInto, writeStamp, type Stamp, type Stamped } from './stamps';

/** The names of one folder, with the stamps that they had when they were hashed. */
export interface FolderToCopy extends Stamped {
  path: string;
}

export interface CopiedFolder {
  /** Names that were not copied, because they may have changed since they were hashed. */
  missed: string[];
  /** Of the copies. */
  stamps: Float64Array;
  /** The same, as git's index holds it. */
  indexStats: Uint32Array;
}

const BILLION = 1_000_000_000n;
const after = new Float64Array(STAMP);

function copyIfUnchanged(from: string | Buffer, to: string | Buffer, stamp: Stamp): boolean {
  if (Number.isNaN(stamp[CTIME])) return false;
  try {
    if (kindOf(stamp) === 'link') symlinkSync(readlinkSync(from, 'buffer'), to);
    else {
      copyFileSync(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      // Git hashes every file that is as new as its index.
      const seconds = (stamp[MTIME] ?? 0) / 1000;
      utimesSync(to, seconds, seconds);
    }
    if (stampInto(from, Infinity, after, 0) && sameStamps(stamp, after)) return true;
  } catch (error) {
    if (!isAbsent(error) && !isDenied(error) && !hasCode(error, 'EISDIR', 'EINVAL')) throw error;
  }
  rmSync(to, { force: true });
  return false;
}

/** One `lstat` serves both; only its bigint form has the nanoseconds that git wants. */
function stampCopy(path: string | Buffer, { stamps, indexStats }: CopiedFolder, row: number): void {
  const { ctimeNs, mtimeNs, dev, ino, uid, gid, size, mode } = lstatSync(path, { bigint: true });
  const [ctime, ctimeRest] = [Number(ctimeNs / BILLION), Number(ctimeNs % BILLION)];
  const [mtime, mtimeRest] = [Number(mtimeNs / BILLION), Number(mtimeNs % BILLION)];
  const low = (value: bigint): number => Number(BigInt.asUintN(32, value));
  indexStats.set([ctime, ctimeRest, mtime, mtimeRest, low(dev), low(ino), low(uid), low(gid), low(size)], row * INDEX_STAT_FIELDS);
  const [ctimeMs, mtimeMs] = [ctime * 1000 + ctimeRest / 1e6, mtime * 1000 + mtimeRest / 1e6];
  writeStamp({ mode: Number(mode), ino: Number(ino), size: Number(size), ctimeMs, mtimeMs }, stamps, row * STAMP);
}

export function copyFolders(folders: FolderToCopy[], { from, to }: { from: string; to: string }): CopiedFolder[] {
  return folders.map((folder) => {
    mkdirSync(onDisk(to, folder.path), { recursive: true });
    const names = namesOf(folder);
    const copied: CopiedFolder = {
      missed: [],
      stamps: new Float64Array(folder.stamps.length),
      indexStats: new Uint32Array(names.length * INDEX_STAT_FIELDS),
    };
    names.forEach((name, row) => {
      const path = childPath(folder.path, name);
      const [copy, stamp] = [onDisk(to, path), folder.stamps.subarray(row * STAMP, (row + 1) * STAMP)];
      if (kindOf(stamp) === 'folder') mkdirSync(copy, { recursive: true });
      else if (!copyIfUnchanged(onDisk(from, path), copy, stamp)) return void copied.missed.push(name);
      stampCopy(copy, copied, row);
    });
    return copied;
  });
}
