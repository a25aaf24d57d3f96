import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import type { Isolation } from '../protocol/agents';
import { bundlePath } from '../system/bundle';
import { hasCode, ifPresent, isInside, readTextIfPresent, statIfPresent } from '../system/files';
import type { Launch } from '../system/processes';
import type { Confinement } from './agent';
import { expandHome } from './catalog';

/** What one process may write besides the tree. */
export interface Allowance {
  stateDir?: string;
  writable?: string[];
  /** Not even the tree. */
  readOnly?: boolean;
}

type Probe = { bwrap: string } | { obstacle: string };

const SHARED = "Its shell is not sandboxed, and it shares git's refs, stash, config and remotes with the checkout";
/** Root keeps its powers in a sandbox, so take away those that undo mounts or reach round them. */
const ROOT_LIMITS = process.getuid?.() === 0 ? ['CAP_SYS_ADMIN', 'CAP_SYS_PTRACE', 'CAP_DAC_READ_SEARCH'].flatMap((cap) => ['--cap-drop', cap]) : [];
const BASE = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', ...ROOT_LIMITS];
/** What a commit, a fetch and Git LFS write in the repository. Git removes some of these when they are empty. */
const GIT_WRITES = ['objects', 'lfs', 'reftable', 'rr-cache', 'refs/remotes', 'logs/refs/remotes'];
const BRANCH_FOLDERS = ['refs/heads/offshoot', 'logs/refs/heads/offshoot'];

async function probe(): Promise<Probe> {
  if (process.platform !== 'linux') return { obstacle: 'the sandbox needs Linux' };
  const bwrap = await which('bwrap', { nothrow: true });
  if (!bwrap) return { obstacle: 'bubblewrap is not installed. Install the "bubblewrap" package and run "offshoot stop" to get the sandbox' };
  try {
    await promisify(execFile)(bwrap, [...BASE, '/bin/sh', '-c', ':'], { timeout: 5000 });
    return { bwrap };
  } catch (error) {
    return { obstacle: `bubblewrap cannot run here (${(error as { stderr?: string }).stderr?.trim() || 'it gave no reason'})` };
  }
}

/** Mounts those of `paths` that exist. Bubblewrap cannot mount through a link. */
function mounts(flag: '--bind' | '--ro-bind', paths: string[]): string[] {
  const real = new Set(paths.flatMap((path) => ifPresent(() => realpathSync.native(path)) ?? []));
  return [...real].flatMap((path) => [flag, path, path]);
}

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

/** The repository is read-only as a whole, so that what it lacks (hooks, a stash) cannot be made either. These are the openings. */
function gitMounts({ commonDir, treeGitDir }: NonNullable<Confinement['git']>): string[] {
  const inCommon = (paths: string[]): string[] => paths.map((path) => join(commonDir, path));
  for (const folder of inCommon(BRANCH_FOLDERS)) {
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      if (!hasCode(error, 'EEXIST', 'ENOTDIR')) throw error; // a repository that keeps its refs in a reftable
    }
  }
  return [
    ...mounts('--bind', [...inCommon([...GIT_WRITES, ...BRANCH_FOLDERS]), treeGitDir]),
    ...mounts('--ro-bind', ['commondir', 'gitdir', 'config.worktree'].map((name) => join(treeGitDir, name))),
  ];
}

function confine({ home, checkout, tree, git }: Confinement, { stateDir, writable = [], readOnly }: Allowance): string[] {
  const sockets = ifPresent(() => realpathSync.native(join(tmpdir(), `offshoot-${process.getuid?.()}`)));
  const hidden = sockets ? [home, sockets] : [home];
  return [
    ...BASE,
    ...mounts('--ro-bind', [checkout, ...(git ? [...usersWorktrees(git.commonDir, home), git.commonDir] : gitFoldersAbove(checkout))]),
    ...(git ? gitMounts(git) : []),
    ...mounts('--bind', writable.map((path) => resolve(checkout, expandHome(path)))),
    ...hidden.flatMap((path) => ['--tmpfs', path]),
    ...mounts('--ro-bind', [bundlePath('.')]),
    ...mounts('--bind', stateDir ? [stateDir] : []),
    ...mounts(readOnly ? '--ro-bind' : '--bind', [tree]),
    ...(git ? mounts('--ro-bind', [join(tree, '.git')]) : []),
    ...hidden.flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Changes when git has pruned a branch folder (as `git gc` does), which takes that opening from a running sandbox. */
export function openingsStamp(confinement: Confinement | undefined): string {
  const commonDir = confinement?.git?.commonDir;
  return commonDir ? BRANCH_FOLDERS.map((folder) => statIfPresent(join(commonDir, folder))).map((stats) => `${stats?.ino}@${stats?.birthtimeMs}`).join() : '';
}

/** Confines processes with bubblewrap, where it works. */
export class Sandbox {
  private probed?: Promise<Probe>;

  async isolation(wanted: boolean): Promise<Isolation> {
    if (!wanted) return { sandboxed: false, why: `${SHARED}: trees or threads.sandbox are off.` };
    const found = await (this.probed ??= probe());
    if ('obstacle' in found) return { sandboxed: false, why: `${SHARED}: ${found.obstacle}.` };
    return { sandboxed: true, why: "Sandboxed by bubblewrap: the checkout and the repository's hooks, config, index and stash are read-only." };
  }

  /** Gives `launch` back when there is no sandbox for it. */
  async wrap(launch: Launch, confinement: Confinement | undefined, allowance: Allowance = {}): Promise<Launch> {
    if (!confinement) return launch;
    const found = await (this.probed ??= probe());
    if ('obstacle' in found) return launch;
    return { ...launch, command: found.bwrap, args: [...confine(confinement, allowance), '--chdir', launch.cwd, '--', launch.command, ...launch.args] };
  }
}
