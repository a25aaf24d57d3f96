import type { Stats } from 'node:fs';
import type { ObjectFormat } from '../../git/repository';
import { OffshootError, type Conflict } from '../../protocol/errors';
import { statIfPresent } from '../../system/files';
import { paced } from '../../system/pace';
import { ancestorsOf, childPath, isGitName, onDisk } from '../../system/paths';
import { Spellings } from '../capture/spellings';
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
  /** Folders that give way to a file or to another spelling of their name, outermost first, with their permissions. */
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

function remembering<T>(answer: (path: string) => T): (path: string) => T {
  const answers = new Map<string, T>();
  return (path) => (answers.has(path) ? answers : answers.set(path, answer(path))).get(path) as T;
}

/** Checks every path against its `from` side by content, and never looks through a link. */
export async function plan(root: string, format: ObjectFormat, changes: Change[]): Promise<Plan> {
  const removed = new Set(changes.filter(({ to }) => !to).map(({ path }) => path));
  const spellings = new Spellings(root);
  // What takes a path's place. Where case does not tell names apart, that may be spelled otherwise, and is then another path.
  const occupantOf = (path: string): { path: string; stats: Stats } | undefined => {
    const stats = statIfPresent(onDisk(root, path));
    return stats && { path: spellings.of(path), stats };
  };
  const occupantAbove = remembering(occupantOf);
  const isFolder = (path: string): boolean => {
    const occupant = occupantAbove(path);
    return occupant?.path === path && occupant.stats.isDirectory();
  };
  const result: Plan = { steps: [], conflicts: [], newFolders: [], oldFolders: [] };
  const givesWay: (path: string) => boolean = remembering((path) => {
    const stats = statIfPresent(onDisk(root, path));
    if (!stats?.isDirectory()) return removed.has(path);
    result.oldFolders.push([path, stats.mode & 0o7777]);
    return readNames(onDisk(root, path)).every((name) => givesWay(childPath(path, name)));
  });

  await paced(changes, async ({ path, from, to }) => {
    assertSafePath(path);
    const refuse = (why: Conflict['why']): unknown => result.conflicts.push({ path, why });
    const ancestors = ancestorsOf(path);
    const gap = ancestors.find((folder) => !isFolder(folder));
    const obstacle = gap === undefined ? undefined : occupantAbove(gap);
    if (obstacle && to && !givesWay(obstacle.path)) return refuse('blocked');

    const occupant = gap === undefined ? occupantOf(path) : undefined;
    const isInTheWay = occupant && !from && (occupant.path !== path || occupant.stats.isDirectory());
    if (isInTheWay && !givesWay(occupant.path)) return refuse(occupant.stats.isDirectory() ? 'blocked' : 'created');
    const stats = occupant?.path === path && !isInTheWay ? occupant.stats : undefined;
    const content = stats && (await contentAt(onDisk(root, path), format, stats));
    const executable = to && (from?.mode === EXECUTABLE) !== (to.mode === EXECUTABLE) ? to.mode === EXECUTABLE : undefined;
    const isDone = holds(content, to);
    if (isDone && (executable === undefined || process.platform === 'win32' || executable === Boolean((stats?.mode ?? 0) & 0o100))) return;
    if (!isDone && !holds(content, from)) return refuse(content === undefined ? 'deleted' : from ? 'edited' : 'created');

    result.steps.push({
      path,
      old: isDone ? to : from,
      to,
      near: '',
      executable,
      stats: stats?.isFile() ? { mode: stats.mode, uid: stats.uid, gid: stats.gid } : undefined,
    });
    if (gap !== undefined && to) result.newFolders.push(...ancestors.slice(ancestors.indexOf(gap)));
    return;
  });

  const leaving = new Set(result.oldFolders.map(([folder]) => folder));
  await paced(result.steps, (step) => {
    for (const folder of ancestorsOf(step.path)) {
      if (!isFolder(folder) || leaving.has(folder)) break;
      step.near = folder;
    }
  });
  return { ...result, newFolders: [...new Set(result.newFolders)] };
}
