import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRefusal } from '../protocol/errors';
import { ifPresent, readTextIfPresent, statIfPresent } from '../system/files';
import { gitQuery, gitText, runGitSync, type GitOptions } from './run';

export type ObjectFormat = 'sha1' | 'sha256';

/** One working copy of a repository: its main one, a linked worktree or a submodule. */
export interface Repository {
  top: string;
  gitDir: string;
  commonDir: string;
  format: ObjectFormat;
}

export interface Head {
  /** Null when detached. */
  branch: string | null;
  /** Null before the first commit. */
  commit: string | null;
}

/** Names every folder, so that nothing in the working copy can point git elsewhere. */
export function inRepository({ top, gitDir, commonDir }: Omit<Repository, 'format'>, env?: Record<string, string>): GitOptions {
  return { cwd: top, env: { GIT_DIR: gitDir, GIT_COMMON_DIR: commonDir, GIT_WORK_TREE: top, ...env } };
}

/** The nearest folder, from this one up, that has a `.git`. */
export function nearestGitFolder(folder: string): string | undefined {
  if (statIfPresent(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : nearestGitFolder(dirname(folder));
}

export async function findRepository(folder: string): Promise<Repository | undefined> {
  if (!nearestGitFolder(folder)) return undefined;
  try {
    const questions = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir', '--show-object-format'];
    const [top = '', gitDir = '', commonDir = '', format] = (await gitText(['rev-parse', ...questions], { cwd: folder })).split('\n');
    const real = realpathSync.native;
    return { top: real(top), gitDir: real(gitDir), commonDir: real(commonDir), format: format as ObjectFormat };
  } catch (error) {
    if (isRefusal(error, 'GIT_FAILED') && /not a git repository|invalid gitfile|must be run in a work tree/.test(error.message))
      return undefined;
    throw error;
  }
}

const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;

/** Reads ref files where they answer, since a process costs more than most operations that need this. */
export async function resolveRef(repository: Pick<Repository, 'commonDir'>, ref: string): Promise<string | null> {
  const { commonDir } = repository;
  const file = join(commonDir, ref);
  const loose = statIfPresent(file)?.isFile() ? readTextIfPresent(file)?.trim() : undefined;
  if (loose && OBJECT_ID.test(loose)) return loose;
  const packed = loose ? undefined : readTextIfPresent(join(commonDir, 'packed-refs'));
  const end = packed?.indexOf(` ${ref}\n`) ?? -1;
  if (packed && end > 0) return packed.slice(packed.lastIndexOf('\n', end) + 1, end);
  return gitQuery(['rev-parse', '--verify', '--quiet', ref], { cwd: commonDir, env: { GIT_DIR: commonDir } });
}

type GitFolders = Pick<Repository, 'gitDir' | 'commonDir'>;

function inGitFolder({ gitDir, commonDir }: GitFolders): GitOptions {
  return { cwd: gitDir, env: { GIT_DIR: gitDir, GIT_COMMON_DIR: commonDir } };
}

/** Such a repository keeps no ref as a file. */
export function usesReftable(commonDir: string): boolean {
  return existsSync(join(commonDir, 'reftable'));
}

/** For a working copy's own refs, such as ORIG_HEAD. */
export function hasRootRef(repository: GitFolders, ref: string): boolean {
  if (!usesReftable(repository.commonDir)) return existsSync(join(repository.gitDir, ref));
  return runGitSync(['show-ref', '--exists', ref], { ...inGitFolder(repository), accept: (status) => status === 2 }).status === 0;
}

export async function readHead(repository: GitFolders): Promise<Head> {
  const options = inGitFolder(repository);
  const text = readTextIfPresent(join(repository.gitDir, 'HEAD'))?.trim() ?? '';
  if (OBJECT_ID.test(text)) return { branch: null, commit: text };
  const ref = /^ref: (refs\/heads\/[^.].*)$/.exec(text)?.[1] ?? (await gitQuery(['symbolic-ref', '--quiet', 'HEAD'], options));
  if (!ref) return { branch: null, commit: await gitQuery(['rev-parse', '--verify', '--quiet', 'HEAD'], options) };
  return { branch: ref.replace('refs/heads/', ''), commit: await resolveRef(repository, ref) };
}

const OPERATION_FILES = { 'rebase-merge': 'a rebase', 'rebase-apply': 'a rebase', MERGE_HEAD: 'a merge' };
const OPERATION_REFS = { CHERRY_PICK_HEAD: 'a cherry-pick', REVERT_HEAD: 'a revert' };

/** Such as "a merge". */
export function operationInProgress(repository: GitFolders): string | undefined {
  const marked =
    Object.entries(OPERATION_FILES).find(([file]) => existsSync(join(repository.gitDir, file))) ??
    Object.entries(OPERATION_REFS).find(([ref]) => hasRootRef(repository, ref));
  return marked?.[1];
}

export function realPathIfPresent(path: string): string | undefined {
  return ifPresent(() => realpathSync.native(path));
}
