import { readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { ifPresent, isInside, statIfPresent } from '../system/files';

export function expandHome(path: string): string {
  return path.replace(/^~(?=[\\/]|$)/, () => homedir());
}

/** Where a write to `path` would go: links are followed, also a dangling one, and the path need not exist. */
export function destination(path: string): string {
  const real = ifPresent(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = destination(dirname(path));
  const entry = join(folder, basename(path));
  return statIfPresent(entry)?.isSymbolicLink() ? destination(resolve(folder, readlinkSync(entry))) : entry;
}

/** With forward slashes from `root`, or unchanged when it lies outside. */
export function shownPath(root: string, path: string): string {
  return isInside(root, path) ? relative(root, path).replaceAll(sep, '/') || '.' : path;
}

/** True for a working file under `root`, which leaves out git's own. */
export function isWorkingFile(root: string, path: string): boolean {
  const [realRoot, real] = [destination(root), destination(path)];
  return isInside(realRoot, real) && !/(^|\/)\.git(\/|$)/i.test(shownPath(realRoot, real));
}
