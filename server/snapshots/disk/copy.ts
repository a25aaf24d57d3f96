import { constants, copyFileSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { INDEX_STAT_FIELDS } from '../../git/index-file';
import { hasCode, isAbsent } from '../../system/files';
import { childPath, onDisk } from '../../system/paths';
import { CTIME, kindOf, MTIME, namesOf, sameStamps, STAMP, stampInto, type Stamp, type Stamped } from './stamps';

/** The files of one folder, with the stamps that they had when they were hashed. */
export interface FolderToCopy extends Stamped {
  path: string;
}

export interface CopiedFolder {
  /** Names that were not copied, because they may have changed since they were hashed. */
  missed: string[];
  /** For each name, the copy's stat data as git's index holds it. */
  indexStats: Uint32Array;
}

const BILLION = 1_000_000_000n;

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
    const after = new Float64Array(STAMP);
    if (stampInto(from, Date.now(), after, 0) && sameStamps(stamp, after)) return true;
  } catch (error) {
    if (!isAbsent(error) && !hasCode(error, 'EISDIR', 'EINVAL', 'EACCES', 'EPERM')) throw error;
  }
  rmSync(to, { force: true });
  return false;
}

function indexStat(path: string | Buffer): number[] {
  const { ctimeNs, mtimeNs, dev, ino, uid, gid, size } = lstatSync(path, { bigint: true });
  return [ctimeNs / BILLION, ctimeNs % BILLION, mtimeNs / BILLION, mtimeNs % BILLION, dev, ino, uid, gid, size].map((value) => Number(BigInt.asUintN(32, value)));
}

export function copyFolders(folders: FolderToCopy[], { from, to }: { from: string; to: string }): CopiedFolder[] {
  return folders.map((folder) => {
    mkdirSync(onDisk(to, folder.path), { recursive: true });
    const names = namesOf(folder);
    const indexStats = new Uint32Array(names.length * INDEX_STAT_FIELDS);
    const missed = names.filter((name, row) => {
      const path = childPath(folder.path, name);
      const copy = onDisk(to, path);
      if (!copyIfUnchanged(onDisk(from, path), copy, folder.stamps.subarray(row * STAMP, (row + 1) * STAMP))) return true;
      indexStats.set(indexStat(copy), row * INDEX_STAT_FIELDS);
      return false;
    });
    return { missed, indexStats };
  });
}
