import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { joinNul, splitNul } from '../system/paths';
import { PLAIN_INDEX } from './read-index';
import { inRepository, type Repository } from './repository';
import { git, gitQuery } from './run';
import { TrackedPaths } from './tracked';

type WorkingCopy = Omit<Repository, 'format'>;

/** The patterns stay when a sparse checkout is disabled. */
export function mayBeSparse({ gitDir }: Pick<Repository, 'gitDir'>): boolean {
  return existsSync(join(gitDir, 'info/sparse-checkout'));
}

/** Before 2.41 git only tells what its patterns leave out by applying them, so it gets a copy of the index and an empty folder. */
async function outsideCone(copy: WorkingCopy, paths: string[]): Promise<string[]> {
  const scratch = join(copy.gitDir, 'offshoot-cone');
  const [top, index] = [join(scratch, 'files'), join(scratch, 'index')];
  const options = inRepository({ ...copy, top }, { GIT_INDEX_FILE: index });
  try {
    await mkdir(top, { recursive: true });
    await copyFile(join(copy.gitDir, 'index'), index);
    await git([...PLAIN_INDEX, 'sparse-checkout', 'reapply'], options);
    const tracked = await TrackedPaths.read(options);
    return paths.filter((path) => tracked.isSkipWorktree(path));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/**
 * An index that moves to a commit without touching files gains entries outside the cone, which git would call deleted. This marks
 * them as left out. With `since`, only those that are new since that commit.
 */
export async function skipOutsideCone(copy: WorkingCopy, since?: string): Promise<void> {
  if (!mayBeSparse(copy)) return;
  const options = inRepository(copy);
  let absent = splitNul(await git(['ls-files', '-z', '--deleted'], options));
  if (absent.length === 0 || (await gitQuery(['config', '--bool', 'core.sparseCheckout'], options)) !== 'true') return;
  if (since) {
    const added = new Set(splitNul(await git(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', since, 'HEAD', '--'], options)));
    absent = absent.filter((path) => added.has(path));
  }
  const leftOut = absent.length > 0 ? await outsideCone(copy, absent) : [];
  if (leftOut.length > 0) await git(['update-index', '--skip-worktree', '-z', '--stdin'], { ...options, input: joinNul(leftOut) });
}
