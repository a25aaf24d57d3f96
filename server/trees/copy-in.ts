import { constants, existsSync, type Stats } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, realpath, utimes } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { hasCode, isAbsent, isInside, isReachable, statIfPresent } from '../system/files';
import { inParallel, paced } from '../system/pace';
import { ancestorsOf, baseName, childPath, isGitName, onDisk, pathFromBytes } from '../system/paths';
import { copyLink } from './copy-links';
import { reach, withMatcher, type Candidate } from './copy-patterns';

export interface CopyInOptions {
  checkout: string;
  tree: string;
  /** The folder that the patterns are relative to: '' or 'sub/dir'. */
  prefix: string;
  patterns: string[];
  /** The checkout's top-most ignored paths. Nothing is copied but these and what is below them. */
  ignored: string[];
  signal: AbortSignal;
}

const WIDTH = 8;
const OWNER_ONLY = 0o700;

async function childrenOf(root: string, folder: string): Promise<string[]> {
  try {
    return (await readdir(onDisk(root, folder), 'buffer')).map((name) => childPath(folder, pathFromBytes(name)));
  } catch (error) {
    if (isAbsent(error)) return [];
    throw error;
  }
}

/** Undefined for what is never copied: `.git`, special files, and virtual environments, whose scripts name the checkout. */
function copyable({ checkout, tree }: CopyInOptions, path: string): Stats | undefined {
  const stats = isGitName(baseName(path)) ? undefined : statIfPresent(onDisk(checkout, path));
  if (!stats || stats.isFile()) return stats;
  if (existsSync(onDisk(checkout, `${path}/pyvenv.cfg`))) return undefined;
  // OFFSHOOT_HOME may be an ignored folder of the checkout.
  return stats.isSymbolicLink() || (stats.isDirectory() && !isInside(join(checkout, path), tree)) ? stats : undefined;
}

/** The ignored paths below `prefix`, relative to the checkout. */
async function startingPoints({ checkout, prefix, ignored }: CopyInOptions): Promise<string[]> {
  const paths = ignored.map((path) => posix.normalize(path).replace(/\/$/, '')).filter((path) => !/^(\.\.?(\/|$)|\/)/.test(path));
  if (paths.some((path) => `${prefix}/`.startsWith(`${path}/`))) return childrenOf(checkout, prefix);
  const points: string[] = [];
  await paced(paths, (path) => (prefix === '' || path.startsWith(`${prefix}/`)) && isReachable(checkout, path) && points.push(path));
  return points;
}

/** The top-most paths that the patterns name, found level by level. */
async function choose(options: CopyInOptions): Promise<string[]> {
  const { checkout, prefix, patterns, signal } = options;
  const reachesInto = reach(patterns);
  const chosen: string[] = [];
  let level = await startingPoints(options);
  if (level.length === 0) return chosen;
  await withMatcher(patterns, async (matches) => {
    while (level.length > 0) {
      signal.throwIfAborted();
      const candidates: Candidate[] = [];
      await paced(level, (path) => {
        const stats = copyable(options, path);
        if (stats) candidates.push({ path: prefix === '' ? path : path.slice(prefix.length + 1), isFolder: stats.isDirectory() });
      });
      const verdicts = candidates.length > 0 ? await matches(candidates) : [];
      level = [];
      for (const [at, { path, isFolder }] of candidates.entries()) {
        if (verdicts[at]) chosen.push(childPath(prefix, path));
        else if (isFolder && reachesInto(path)) for (const child of await searchable(checkout, childPath(prefix, path))) level.push(child);
      }
    }
  });
  return chosen.sort();
}

/** A folder that is closed to the user, such as a container's volume, holds nothing that they could mean. */
function searchable(checkout: string, folder: string): Promise<string[]> {
  return childrenOf(checkout, folder).catch((error: unknown) => (hasCode(error, 'EACCES', 'EPERM') ? [] : Promise.reject(error)));
}

/** `taken` means that a file or a link stands there, and nothing may be written through it. */
async function makeFolder(path: string | Buffer, mode?: number): Promise<'made' | 'there' | 'taken'> {
  try {
    await mkdir(path, mode);
    return 'made';
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    return statIfPresent(path)?.isDirectory() ? 'there' : 'taken';
  }
}

async function makeAncestors(tree: string, path: string): Promise<boolean> {
  for (const folder of ancestorsOf(path)) if ((await makeFolder(onDisk(tree, folder))) === 'taken') return false;
  return true;
}

function copyTimes(to: string | Buffer, { atimeMs, mtimeMs }: Stats): Promise<void> {
  return utimes(to, atimeMs / 1000, mtimeMs / 1000);
}

async function copyLeaf({ checkout, tree }: CopyInOptions, path: string, stats: Stats): Promise<void> {
  try {
    if (stats.isSymbolicLink()) return await copyLink(checkout, tree, path);
    await copyFile(onDisk(checkout, path), onDisk(tree, path), constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    await copyTimes(onDisk(tree, path), stats);
  } catch (error) {
    if (!hasCode(error, 'EEXIST') && !isAbsent(error)) throw error;
  }
}

async function copyAll(options: CopyInOptions, paths: string[]): Promise<void> {
  const { checkout, tree, signal } = options;
  const made: [string | Buffer, Stats][] = [];
  for (let level = paths; level.length > 0;) {
    const below: string[][] = [];
    await inParallel(level, WIDTH, async (path) => {
      signal.throwIfAborted();
      const stats = copyable(options, path);
      if (!stats?.isDirectory()) return stats && copyLeaf(options, path, stats);
      const outcome = await makeFolder(onDisk(tree, path), stats.mode | OWNER_ONLY);
      if (outcome === 'made') made.push([onDisk(tree, path), stats]);
      if (outcome !== 'taken') below.push(await childrenOf(checkout, path));
    });
    level = below.flat();
  }
  // Last, since filling a folder changes its times, and its own mode may forbid that.
  await inParallel(made, WIDTH, ([folder, stats]) => Promise.all([copyTimes(folder, stats), chmod(folder, stats.mode)]));
}

/**
 * Copies the ignored files that the patterns name into a tree, without overwriting anything.
 * Returns their top-most paths, those that an earlier call copied included.
 */
export async function copyIn(given: CopyInOptions): Promise<string[]> {
  if (given.patterns.length === 0) return [];
  const options = { ...given, checkout: await realpath(given.checkout), tree: await realpath(given.tree) };
  const copied: string[] = [];
  for (const path of await choose(options)) if (await makeAncestors(options.tree, path)) copied.push(path);
  await copyAll(options, copied);
  return copied;
}
