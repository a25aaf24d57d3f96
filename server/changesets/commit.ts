import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explained, porcelain } from '../git/porcelain';
import { PLAIN_INDEX } from '../git/read-index';
import { inRepository, resolveRef } from '../git/repository';
import { git, gitText, runGit } from '../git/run';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Params, Result } from '../protocol/requests';
import { writeEntry } from '../snapshots/apply/write';
import type { Change } from '../snapshots/diff';
import { LINK } from '../snapshots/listing';
import { paced } from '../system/pace';
import { childPath, joinNul, onDisk, parentPath } from '../system/paths';
import type { PathVersion } from '../threads/log';
import type { OpenThread } from '../threads/open';
import type { Placed } from '../trees/checkout';
import { Commit } from '../trees/committed';
import { isCheckedOut } from '../trees/worktree';
import { contentToCommit } from './commit-content';
import { assertFitToLeave, choose, countFiles } from './select';

function requireRepository({ checkout }: OpenThread): Placed {
  checkout.assertPresent();
  if (!checkout.repository) throw new OffshootError('CANNOT_COMMIT', `${checkout.root} is not in a git repository, so it has no branches. Land the changeset instead.`);
  return checkout.repository;
}

async function refOf(repository: Placed, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const { status } = await runGit(['check-ref-format', ref], { cwd: repository.top, accept: () => true });
  if (status !== 0 || /^(-|HEAD$|offshoot(\/[0-9a-f]{8})?$)/.test(branch)) throw new OffshootError('BAD_REQUEST', `"${branch}" cannot be used as a branch name. Choose another.`);
  return ref;
}

async function defaultRemote(repository: Placed): Promise<string | null> {
  const remotes = (await gitText(['remote'], inRepository(repository))).split('\n').filter(Boolean);
  const preferred = await gitText(['config', '--default', 'origin', '--get', 'remote.pushDefault'], inRepository(repository));
  return remotes.includes(preferred) ? preferred : (remotes[0] ?? null);
}

/** A git folder of our own that shares the repository's objects, refs and config, so that the user's HEAD and index stay out of it. */
async function makeStagingArea(open: OpenThread, repository: Placed, scratch: string, ref: string, onto: string): Promise<Record<string, string>> {
  const gitDir = join(scratch, 'git');
  for (const folder of ['git/reftable', 'files']) mkdirSync(join(scratch, folder), { recursive: true });
  writeFileSync(join(gitDir, 'commondir'), `${repository.commonDir}\n`);
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/none\n');
  const options = { cwd: scratch, env: { GIT_DIR: gitDir, GIT_WORK_TREE: join(scratch, 'files') } };
  await git(['symbolic-ref', 'HEAD', ref], options);
  const own = open.thread.place?.git;
  // The tree's stat data saves `git commit` from hashing every file.
  if (own) for (const name of readdirSync(own.gitDir)) if (/^(index$|sharedindex\.)/.test(name)) copyFileSync(join(own.gitDir, name), join(gitDir, name));
  await git([...PLAIN_INDEX, 'read-tree', '--reset', '-i', onto], options);
  return options.env;
}

async function writeFiles({ store }: OpenThread, folder: string, content: Pick<Change, 'path' | 'to'>[]): Promise<void> {
  await paced(content, async ({ path, to }) => {
    if (!to) return;
    mkdirSync(onDisk(folder, parentPath(path)), { recursive: true });
    await writeEntry(store, to, onDisk(folder, path), { permissions: to.mode === LINK ? undefined : to.mode & 0o777 });
  });
}

/** Commits the changeset alone, onto the base's commit. A later commit to the same branch goes on top. */
export async function commitToBranch(open: OpenThread, params: Params<'changeset/commit'>, { client, signal }: Call): Promise<Result<'changeset/commit'>> {
  const { thread, checkout, store } = open;
  const { branch, message } = params;
  if (!message.trim()) throw new OffshootError('BAD_REQUEST', 'The commit message is empty.');
  const repository = requireRepository(open);
  const chosen = await choose(open, params, 'commit');
  assertFitToLeave(open, chosen, { allow: ['WOULD_UNDO_WORK'] }); // such a change overlaps the user's work, and is refused as that
  const { base, committed: earlier } = thread.facts;
  const commit = await Commit.open(checkout, base.commit);
  if (!commit || !base.commit) throw new OffshootError('CANNOT_COMMIT', 'The thread has no commit to build on. Make a commit in the checkout and update the thread, or land the changeset.');
  const ref = await refOf(repository, branch);
  const tip = await resolveRef(repository, ref);
  const continues = earlier?.branch === branch && earlier.commit === tip && earlier.onto === base.commit && !isCheckedOut(repository.commonDir, ref);
  if (tip && !continues) throw new OffshootError('CANNOT_COMMIT', `The branch ${branch} already exists. Choose a new name.`);
  const isPartial = tip !== null && params.files !== undefined;
  const content = (await contentToCommit(open, repository, commit, chosen.changes)).map(({ path, to }) => ({ path: childPath(repository.prefix, path), to }));

  const scratch = await mkdtemp(join(store.objectsDir, 'tmp_commit_'));
  const inRepo = inRepository(repository);
  try {
    const env = await makeStagingArea(open, repository, scratch, ref, isPartial ? tip : base.commit);
    const files = join(scratch, 'files');
    await writeFiles(open, files, content);
    // Hooks come from the checkout, never from the tree, where an agent could have written them.
    const hooks = await explained('Could not find the hooks', porcelain({ cwd: repository.top, userEnv: client.facts.env }).revparse(['--path-format=absolute', '--git-path', 'hooks']));
    const user = { userEnv: client.facts.env, signal, config: [`core.hooksPath=${hooks}`, 'core.sparseCheckout=false', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'] };
    writeFileSync(join(scratch, 'paths'), joinNul(content.map(({ path }) => `:(literal)${path}`)));
    await explained('Could not stage the changeset', porcelain({ ...user, cwd: files, env }).add(['--all', '--force', '--sparse', `--pathspec-from-file=${join(scratch, 'paths')}`, '--pathspec-file-nul']));

    writeFileSync(join(scratch, 'message'), message);
    if (!tip) await git(['update-ref', ref, base.commit, ''], inRepo);
    const top = thread.facts.archived ? files : (thread.place?.top ?? files);
    await explained('Nothing was committed', porcelain({ ...user, cwd: top, env: { ...env, GIT_WORK_TREE: top } }).raw(['commit', `--file=${join(scratch, 'message')}`])).catch(async (error: unknown) => {
      if (!tip) await git(['update-ref', '-d', ref, base.commit ?? ''], inRepo);
      throw error;
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }

  const made = await gitText(['rev-parse', '--verify', ref], inRepo);
  const files = chosen.changes.map(({ path, to }): PathVersion => [path, to?.id ?? null]);
  thread.record({
    set: { committed: { branch, commit: made, onto: base.commit, files: isPartial ? [...(earlier?.files ?? []), ...files] : files } },
    notice: thread.notice('committed', `Committed ${countFiles(chosen.files)} to the branch ${branch} as ${made.slice(0, 8)}.`),
  });
  return { branch, commit: made, remote: await defaultRemote(repository) };
}

/** Sets no upstream, since that would change the user's git config. */
export async function push(open: OpenThread, branch: string, { client, signal }: Call): Promise<Result<'changeset/push'>> {
  const repository = requireRepository(open);
  const [ref, remote] = await Promise.all([refOf(repository, branch), defaultRemote(repository)]);
  if (!remote) throw new OffshootError('CANNOT_COMMIT', `${repository.top} has no remote to push to. Add one with "git remote add".`);
  const result = await explained(`Could not push ${branch}`, porcelain({ cwd: repository.top, userEnv: client.facts.env, signal }).push(remote, `${ref}:${ref}`));
  return { remote, url: result.remoteMessages.pullRequestUrl ?? null };
}
