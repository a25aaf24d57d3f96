import { chmodSync, linkSync, mkdirSync, readlinkSync, renameSync, rmdirSync, symlinkSync, unlinkSync, type Stats } from 'node:fs';
import { hasCode, isReachable, statIfPresent } from '../../system/files';
import { ancestorsOf, childPath, onDisk } from '../../system/paths';
import { readNames } from '../disk/stamps';

// Small changes to a folder that neither pass through a link nor overwrite anything.

export function statAt(root: string, path: string): Stats | undefined {
  return isReachable(root, path) ? statIfPresent(onDisk(root, path)) : undefined;
}

/** Makes the folders above a path. False when something else is in the way. */
export function makeWay(root: string, path: string): boolean {
  return ancestorsOf(path).every((folder) => {
    const stats = statIfPresent(onDisk(root, folder));
    if (!stats) mkdirSync(onDisk(root, folder));
    return !stats || stats.isDirectory();
  });
}

/** Does not look first: a FUSE or network disk goes on answering for a folder that was just removed under another spelling. */
export function makeFolderIfFree(root: string, folder: string, mode?: number): void {
  const place = onDisk(root, folder);
  if (!makeWay(root, folder)) return;
  try {
    mkdirSync(place, mode);
  } catch (error) {
    if (statIfPresent(place)) return;
    throw error;
  }
  if (mode !== undefined) chmodSync(place, mode); // the umask took some away
}

/** Moves a file into place unless something is there. A plain rename would overwrite a save that came just before. */
export function moveIfFree(from: string | Buffer, to: string | Buffer): boolean {
  try {
    if (statIfPresent(from)?.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
    else linkSync(from, to);
  } catch (error) {
    if (hasCode(error, 'EEXIST') || statIfPresent(to)) return false;
    renameSync(from, to); // this file system has no hard links, or no room for one
    return true;
  }
  unlinkSync(from);
  return true;
}

/** A read-only file system refuses to remove even what is not there, so it looks first. */
export function removeIfPresent(file: string | Buffer): void {
  if (statIfPresent(file)) unlinkSync(file);
}

export function removeIfEmpty(root: string, folder: string): void {
  try {
    if (statAt(root, folder)?.isDirectory()) rmdirSync(onDisk(root, folder));
  } catch (error) {
    // It holds something, is in use, or is not ours to remove.
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT', 'EBUSY', 'EPERM', 'EACCES')) throw error;
  }
}

/** Removes a folder that holds only folders. False when it holds anything else. */
export function removeEmptyFolders(root: string, folder: string): boolean {
  const place = onDisk(root, folder);
  if (!statIfPresent(place)?.isDirectory() || !readNames(place).every((name) => removeEmptyFolders(root, childPath(folder, name))))
    return false;
  removeIfEmpty(root, folder);
  return !statIfPresent(place);
}
