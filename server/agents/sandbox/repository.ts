import { mkdirSync, readdirSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hasCode, ifPresent, isInside, readTextIfPresent, statIfPresent } from '../../system/files';
import type { Confinement } from '../agent';
import { readOnly, writable } from './mounts';

type Repository = NonNullable<Confinement['git']>;

/** Where the real git folder is mounted, read-only, inside its stand-in. */
const REAL = '.offshoot-real';
const BRANCH_FOLDERS = ['refs/heads/offshoot', 'logs/refs/heads/offshoot'];
/** What a commit, a fetch and Git LFS write. */
const OPENINGS = ['objects', 'lfs', 'reftable', 'rr-cache', 'refs/remotes', 'logs/refs/remotes', ...BRANCH_FOLDERS];
/** These hold openings, or git refuses them as links. */
const MOUNTED = ['HEAD', 'refs', 'logs', 'worktrees'];
/** Linked even when they are missing, so that they cannot be made in the stand-in, where they would be lost. */
const RESERVED = ['hooks', 'config', 'index', 'info', 'lfs', 'modules', 'shallow'];
/** Git follows five links to find where a lock goes, so behind six the lock stays in the stand-in. */
const PACKED_REFS = ['packed-refs', ...[1, 2, 3, 4, 5].map((step) => `.packed-refs-${step}`)];

function usersWorktrees(commonDir: string, home: string): string[] {
  const folder = join(commonDir, 'worktrees');
  const linked = (ifPresent(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const dotGit = readTextIfPresent(join(folder, name, 'gitdir'))?.trim();
    return dotGit ? dirname(resolve(folder, name, dotGit)) : [];
  });
  return [...(basename(commonDir) === '.git' ? [dirname(commonDir)] : []), ...linked].filter((path) => !isInside(home, path));
}

/** The `.git` of each repository that holds `folder`, for a project that is a sub-folder. */
function gitFoldersAbove(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [] : [join(parent, '.git'), ...gitFoldersAbove(parent)];
}

/** Git removes them when they are empty, and they cannot be made from inside. */
function makeBranchFolders(commonDir: string): void {
  for (const folder of BRANCH_FOLDERS) {
    try {
      mkdirSync(join(commonDir, folder), { recursive: true });
    } catch (error) {
      if (!hasCode(error, 'EEXIST', 'ENOTDIR')) throw error; // a repository that keeps its refs in a reftable
    }
  }
}

/**
 * Every commit, reset and rebase takes `packed-refs.lock` in the git folder, so that folder cannot simply be read-only. Nor can it be
 * writable with read-only files in it: such a mount goes as soon as the user's git replaces the file. So a folder in memory stands in
 * for it, with links into the real one.
 */
function standIn({ commonDir, treeGitDir }: Repository): string[] {
  const at = (name: string): string => join(commonDir, name);
  const present = readdirSync(commonDir, { withFileTypes: true });
  makeBranchFolders(commonDir);
  const mounted = present
    .filter((entry) => !entry.isSymbolicLink() && [...MOUNTED, ...OPENINGS].includes(entry.name))
    .map(({ name }) => name);
  const linked = [...new Set([...present.map(({ name }) => name), ...RESERVED])].filter(
    (name) => !mounted.includes(name) && !name.startsWith('packed-refs'),
  );
  const targetOf = (name: string): string => (statIfPresent(at(name))?.isSymbolicLink() ? readlinkSync(at(name)) : join(REAL, name));
  return [
    ...['--tmpfs', commonDir, '--ro-bind', commonDir, at(REAL)],
    ...linked.flatMap((name) => ['--symlink', targetOf(name), at(name)]),
    // A folder in the place of the next version stops a rewrite, which would move loose refs into memory.
    ...PACKED_REFS.flatMap((name, step) => [
      '--symlink',
      PACKED_REFS[step + 1] ?? join(REAL, 'packed-refs'),
      at(name),
      '--dir',
      at(`${name}.new`),
    ]),
    ...readOnly(MOUNTED.map(at)),
    ...writable([...OPENINGS.map(at), treeGitDir]),
    ...readOnly(['commondir', 'gitdir', 'config.worktree'].map((name) => join(treeGitDir, name))),
  ];
}

/** Guards the checkout and all of its repository, but for what commits in the tree need. */
export function guardCheckout({ home, checkout, git }: Confinement): string[] {
  return git
    ? [...readOnly([checkout, ...usersWorktrees(git.commonDir, home)]), ...standIn(git)]
    : readOnly([checkout, ...gitFoldersAbove(checkout)]);
}

/** Changes when git has pruned a branch folder (as `git gc` does), which takes that opening from a running sandbox. */
export function openingsStamp({ git }: Confinement): string {
  return git
    ? BRANCH_FOLDERS.map((folder) => statIfPresent(join(git.commonDir, folder)))
        .map((stats) => `${stats?.ino}@${stats?.birthtimeMs}`)
        .join()
    : '';
}
