import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { IgnoreCheck } from '../git/ignore';
import { git } from '../git/run';
import { DEPENDENCY_FOLDERS } from '../system/folders';
import { inParallel } from '../system/pace';
import { onDisk } from '../system/paths';

export interface Candidate {
  /** Relative to the folder that the patterns belong to. */
  path: string;
  isFolder: boolean;
}

export type Matcher = (candidates: Candidate[]) => Promise<boolean[]>;

/** Git matches the patterns, in an empty repository where no other ignore rule applies. */
export async function withMatcher<T>(patterns: string[], work: (matches: Matcher) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), 'offshoot-copy-'));
  const [cwd, rules] = [join(scratch, 'repository'), join(scratch, 'patterns')];
  let check: IgnoreCheck | undefined;
  try {
    await Promise.all([git(['init', '--quiet', '--template=', cwd], { cwd: scratch }), writeFile(rules, `${patterns.join('\n')}\n`)]);
    return await work(async (candidates) => {
      // Git looks on disk to see what a pattern such as "build/" applies to.
      await inParallel(
        candidates.filter(({ isFolder }) => isFolder),
        4,
        ({ path }) => mkdir(onDisk(cwd, path), { recursive: true }),
      );
      return (check ??= new IgnoreCheck({ cwd }, rules)).ignored(candidates.map(({ path }) => path));
    });
  } finally {
    check?.stop();
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

const LIKE_GIT = { dot: true, nobrace: true, noextglob: true, nonegate: true, nocase: true, posix: true };

function reachOf(pattern: string): (folder: string[]) => boolean {
  const body = pattern.replace(/\/?\s*$/, '');
  const steps = (body.includes('/') ? body : `**/${body}`).split('/').filter((step) => step !== '');
  const open = steps.indexOf('**');
  const fixed = (open < 0 ? steps : steps.slice(0, open)).map((step) => picomatch(step.replace(/[()|]/g, '?'), LIKE_GIT));
  return (folder) =>
    folder.every((name, at) => fixed[at]?.(name) ?? (open >= 0 && (!DEPENDENCY_FOLDERS.has(name) || steps.includes(name)))) &&
    (open >= 0 || folder.length < steps.length);
}

/**
 * Tells whether a folder is worth searching for matches. A pattern that matches at any depth, such as ".env",
 * does not reach into a dependency folder unless it names it: nobody means the samples that packages ship.
 */
export function reach(patterns: string[]): (folder: string) => boolean {
  const reaches = patterns.filter((pattern) => !/^[!#]|^\/?\s*$/.test(pattern)).map(reachOf);
  return (folder) => reaches.some((reachesInto) => reachesInto(folder.split('/')));
}
