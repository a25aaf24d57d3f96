import type { Stats } from 'node:fs';
import type { ObjectFormat } from '../../git/repository';
import { OffshootError, type Conflict } from '../../protocol/errors';
import { statIfPresent } from '../../system/files';
import { paced } from '../../system/pace';
import { ancestorsOf, childPath, isGitName, onDisk } from '../../system/paths';
import type { Change } from '../diff';
import { hashFile } from '../disk/hash';
import { readNames } from '../disk/stamps';
import { EXECUTABLE, LINK, type Entry } from '../listing';

/** What `apply` does at one path. */
export interface Step {
  path: string;
  /** The content that is there now and gets displaced. */
  old?: Entry;
  to?: Entry;
  /** A folder that is there before and after, for the temporary files. */
  near: string;
  /** The displaced file's permissions and owner. */
  stats?: Pick<Stats, 'mode' | 'uid' | 'gid'>;
  /** Whether the change sets or clears the executable bit. Otherwise the file on disk keeps its own. */
  executable?: boolean;
}

export interface Plan {
  steps: Step[];
  conflicts: Conflict[];
  /** Folders that do not exist yet, outermost first. */
  newFolders: string[];
  /** Folders that give way to a file, outermost first, with their permissions. */
  oldFolders: [path: string, mode: number][];
}

export function assertSafePath(path: string): void {
  const isSafe = (name: string): boolean =>
    !['', '.', '..'].includes(name) && !isGitName(name) && !name.includes('\0') && !(process.platform === 'win32' && /[\\:]/.test(name));
  if (!path.split('/').every(isSafe))
    throw new OffshootError('UNSAFE_PATH', `The path ${JSON.stringify(path)} is outside the folder or names git's own data.`);
}

/** What is at a path, by content: an entry, `undefined` for nothing, or `null` for what no snapshot could hold. */
export async function contentAt(
  path: string | Buffer,
  format: ObjectFormat,
  stats = statIfPresent(path),
): Promise<{ id: string; isLink: boolean } | null | undefined> {
  if (!stats) return undefined;
  if (!stats.isFile() && !stats.isSymbolicLink()) return null;
  const id = await hashFile(path, stats.isSymbolicLink(), { format });
  return typeof id === 'object' ? null : id === undefined ? undefined : { id, isLink: stats.isSymbolicLink() };
}

export function holds(content: Awaited<ReturnType<typeof contentAt>>, entry: Entry | undefined): boolean {
  return content && entry ? content.id === entry.id && content.isLink === (entry.mode === LINK) : content === undefined && !entry;
}

export const folded = (path: string): string => path.normalize().toLowerCase();

/** Checks every path against its `from` side by content, and never looks through a link. */
export async function plan(root: string, format: ObjectFormat, changes: Change[]): Promise<Plan> {
  const removed = new Set(changes.filter(({ to }) => !to).map(({ path }) => path));
  const removedFolded = new Map([...removed].map((path) => [folded(path), path]));
  const written = new Set(changes.filter(({ to }) => to).map(({ path }) => path));
  const folderStats = new Map<string, Stats | undefined>();
  const folderAt = (path: string): Stats | undefined =>
    (folderStats.has(path) ? folderStats : folderStats.set(path, statIfPresent(onDisk(root, path)))).get(path);
  const result: Plan = { steps: [], conflicts: [], newFolders: [], oldFolders: [] };
  const givesWay = (path: string): boolean => {
    const stats = statIfPresent(onDisk(root, path));
    if (!stats?.isDirectory()) return removed.has(path);
    result.oldFolders.push([path, stats.mode & 0o7777]);
    return readNames(onDisk(root, path)).every((name) => givesWay(childPath(path, name)));
  };
  // Where case does not tell names apart, the new name of a renamed file finds the old one.
  const isOldName = (path: string, stats: Stats): boolean => {
    const other = removedFolded.get(folded(path));
    return other !== undefined && other !== path && stats.nlink === 1 && statIfPresent(onDisk(root, other))?.ino === stats.ino;
  };

  await paced(changes, async ({ path, from, to }) => {
    assertSafePath(path);
    const refuse = (why: Conflict['why']): unknown => result.conflicts.push({ path, why });
    const ancestors = ancestorsOf(path);
    const gap = ancestors.findIndex((folder) => !folderAt(folder)?.isDirectory());
    const obstacle = ancestors[gap];
    if (obstacle !== undefined && folderAt(obstacle) && !removed.has(obstacle) && to) return refuse('blocked');

    let stats = gap < 0 ? statIfPresent(onDisk(root, path)) : undefined;
    if (stats?.isDirectory() && !from && !givesWay(path)) return refuse('blocked');
    if (stats && !from && (stats.isDirectory() || isOldName(path, stats))) stats = undefined;
    const content = stats && (await contentAt(onDisk(root, path), format, stats));
    const executable = to && (from?.mode === EXECUTABLE) !== (to.mode === EXECUTABLE) ? to.mode === EXECUTABLE : undefined;
    const isDone = holds(content, to);
    if (isDone && (executable === undefined || process.platform === 'win32' || executable === Boolean((stats?.mode ?? 0) & 0o100))) return;
    if (!isDone && !holds(content, from)) return refuse(content === undefined ? 'deleted' : from ? 'edited' : 'created');

    const lasting = ancestors.findIndex((folder, depth) => depth === gap || written.has(folder));
    const near = ancestors[(lasting < 0 ? ancestors.length : lasting) - 1] ?? '';
    result.steps.push({
      path,
      old: isDone ? to : from,
      to,
      near,
      executable,
      stats: stats?.isFile() ? { mode: stats.mode, uid: stats.uid, gid: stats.gid } : undefined,
    });
    if (gap >= 0 && to) result.newFolders.push(...ancestors.slice(gap));
    return;
  });
  return { ...result, newFolders: [...new Set(result.newFolders)] };
}
