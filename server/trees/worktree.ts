import { existsSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { inRepository, readHead, resolveRef, usesReftable, type Repository } from '../git/repository';
import { git, runGit, runGitSync } from '../git/run';
import { skipOutsideCone } from '../git/sparse';
import { isRefusal, OffshootError } from '../protocol/errors';
import { hasCode, ifPresent, readTextIfPresent } from '../system/files';
import { Queue } from '../system/queue';
import { branchOf, type TreePlace } from './tree';

/** Git's worktree commands trip over each other's half-written records. */
const records = new Queue();

const forwardSlashes = (path: string): string => (process.platform === 'win32' ? path.replaceAll('\\', '/') : path);

/** Points the tree and git's record of it at each other. */
export function link({ root, git: own }: TreePlace): void {
  if (!own) return;
  writeFileSync(join(own.gitDir, 'gitdir'), `${forwardSlashes(join(root, '.git'))}\n`);
  writeFileSync(join(root, '.git'), `gitdir: ${forwardSlashes(own.gitDir)}\n`);
}

/** Makes a filled tree a worktree on its branch, which starts at `commit` if it does not exist yet. */
export async function attach(place: TreePlace, repository: Repository, commit: string, branchExists: boolean): Promise<void> {
  if (!place.git) return;
  const { gitDir } = place.git;
  const branch = branchOf(place.id);
  // Git wants an empty folder, and names its record after it.
  const stub = join(place.container, '.stub', basename(gitDir));
  const start = branchExists ? [stub, branch] : ['--no-track', '-b', branch, stub, commit];
  try {
    await records.run(() => {
      rmSync(gitDir, { recursive: true, force: true });
      return git(['worktree', 'add', '--quiet', '--no-checkout', '--lock', '--reason', 'An Offshoot thread works here', ...start], {
        cwd: repository.top,
      });
    });
    link(place);
  } catch (error) {
    if (!isRefusal(error, 'GIT_FAILED') || !error.message.includes("'refs/heads/offshoot' exists")) throw error;
    throw new OffshootError(
      'GIT_FAILED',
      `The branch "offshoot" keeps git from making ${branch}. Rename it: git branch -m offshoot <new name>.`,
    );
  } finally {
    rmSync(dirname(stub), { recursive: true, force: true });
  }
  await moveFile(place.waitingIndex, join(gitDir, 'index'));
  await skipOutsideCone(place.git);
}

async function moveFile(from: string, to: string): Promise<void> {
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) throw error;
    await copyFile(from, to);
    rmSync(from);
  }
}

export function isCheckedOut(commonDir: string, ref: string): boolean {
  if (usesReftable(commonDir)) {
    const { stdout } = runGitSync(['worktree', 'list', '--porcelain', '-z'], { cwd: commonDir, env: { GIT_DIR: commonDir } });
    return stdout.includes(`\0branch ${ref}\0`);
  }
  const others = ifPresent(() => readdirSync(join(commonDir, 'worktrees'))) ?? [];
  return [commonDir, ...others.map((name) => join(commonDir, 'worktrees', name))].some(
    (dir) => readTextIfPresent(join(dir, 'HEAD'))?.trim() === `ref: ${ref}`,
  );
}

/** Removes git's record of the worktree, and its branch unless that is to stay or the user has it checked out. Safe to repeat. */
export async function detach({ id, git: own }: TreePlace, keepBranch: boolean): Promise<void> {
  if (!own || !existsSync(own.commonDir)) return;
  const { commonDir, gitDir } = own;
  const ref = `refs/heads/${branchOf(id)}`;
  await records.run(async () => {
    rmSync(gitDir, { recursive: true, force: true });
    if (ifPresent(() => readdirSync(dirname(gitDir)))?.length === 0) rmdirSync(dirname(gitDir));
    if (keepBranch || isCheckedOut(commonDir, ref)) return;
    await git(['update-ref', '-d', ref], { cwd: commonDir, env: { GIT_DIR: commonDir } }).catch(async (error: unknown) => {
      if (await resolveRef(own, ref)) throw error;
    });
  });
}

/** Moves the thread's branch to the checkout's commit, unless it has commits of its own. `known` is a commit that was the checkout's. */
export async function follow(place: TreePlace, known: string | null, commit: string | null): Promise<void> {
  if (!place.git || !commit) return;
  const options = inRepository(place.git);
  const head = await readHead(place.git);
  if (head.branch !== branchOf(place.id) || !head.commit || head.commit === commit) return;
  const failsSoftly = { ...options, accept: () => true };
  if (head.commit !== known && (await runGit(['merge-base', '--is-ancestor', head.commit, commit], failsSoftly)).status !== 0) return;
  // The two-way form keeps what is staged in the tree, where it can.
  if ((await runGit(['read-tree', '-m', '-i', head.commit, commit], failsSoftly)).status !== 0)
    await git(['read-tree', '--reset', '-i', commit], options);
  await git(['update-ref', '-m', 'offshoot: follow the checkout', 'HEAD', commit, head.commit], options);
  await skipOutsideCone(place.git, head.commit);
}
