import { isDeepStrictEqual } from 'node:util';
import { inRepository, resolveRef } from '../git/repository';
import { gitText } from '../git/run';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Params, Result } from '../protocol/requests';
import { childPath } from '../system/paths';
import type { Facts, PathVersion } from '../threads/log';
import type { OpenThread } from '../threads/open';
import { Commit } from '../trees/committed';
import { isCheckedOut } from '../trees/worktree';
import { defaultRemote, refOf, requireRepository } from './branches';
import { contentToCommit } from './commit-content';
import { assertSaved } from './guards';
import { assertFitToLeave, choose, countFiles } from './select';
import { writeCommit } from './write-commit';

/** The thread's last commit, if this one goes on top of it. Any other branch that exists is somebody else's to change. */
async function commitToContinue(open: OpenThread, branch: string, ref: string): Promise<Facts['committed']> {
  const repository = requireRepository(open);
  const { base, committed: earlier } = open.thread.facts;
  const tip = await resolveRef(repository, ref);
  if (!tip) return null;
  const refuse = (why: string): never => {
    throw new OffshootError('CANNOT_COMMIT', `The branch ${branch} ${why}. Choose a new name.`);
  };
  if (earlier?.branch !== branch) return refuse('already exists');
  if (earlier.commit !== tip) refuse('has moved since this thread committed to it');
  if (earlier.onto !== base.commit) refuse('starts from another commit than the thread now does');
  if (isCheckedOut(repository.commonDir, ref)) refuse('is checked out, and a commit would change it under you');
  return earlier;
}

/** Commits the changeset alone, onto the base's commit. A later commit to the same branch goes on top. */
export async function commitToBranch(
  open: OpenThread,
  params: Params<'changeset/commit'>,
  call: Call,
): Promise<Result<'changeset/commit'>> {
  const { thread, checkout } = open;
  const { branch, message } = params;
  if (!message.trim()) throw new OffshootError('BAD_REQUEST', 'The commit message is empty.');
  const repository = requireRepository(open);
  const chosen = await choose(open, params, 'commit');
  assertFitToLeave(open, chosen, { allow: ['WOULD_UNDO_WORK'] }); // such a change overlaps the user's work, and is refused as that
  assertSaved(thread.context, thread.root, chosen.changes);
  const onto = thread.facts.base.commit;
  const commit = await Commit.open(checkout, onto);
  if (!commit || !onto) {
    const remedy = 'Make a commit in the checkout and update the thread, or land the changeset.';
    throw new OffshootError('CANNOT_COMMIT', `The thread has no commit to build on. ${remedy}`);
  }
  const ref = await refOf(repository, branch);
  const earlier = await commitToContinue(open, branch, ref);

  // Chosen files are added to what the branch has; the whole changeset replaces it.
  const addedTo = params.files && earlier;
  const versions = chosen.changes.map(({ path, to }): PathVersion => [path, to?.id ?? null]);
  const onBranch = new Map(addedTo?.files);
  const changes = chosen.changes.filter(({ path, to }) => to || onBranch.get(path) !== null);
  const files = new Map([...onBranch, ...versions]);
  const changesAMode = changes.some(({ from, to }) => from && to && from.mode !== to.mode);
  if (earlier && !changesAMode && isDeepStrictEqual(files, new Map(earlier.files))) {
    throw new OffshootError('NOTHING_TO_DO', `The branch ${branch} already has these changes.`);
  }
  const content = (await contentToCommit(open, commit, changes, chosen.files)).map(({ path, to }) => ({
    path: childPath(repository.prefix, path),
    to,
  }));
  await writeCommit(open, { repository, ref, content, message, start: earlier ? undefined : onto, onto: addedTo?.commit ?? onto }, call);

  const made = await gitText(['rev-parse', '--verify', ref], inRepository(repository));
  thread.recordOrRemember({
    set: { committed: { branch, commit: made, onto, files: [...files] } },
    notice: thread.notice('committed', `Committed ${countFiles(chosen.files)} to the branch ${branch} as ${made.slice(0, 8)}.`),
  });
  return { branch, commit: made, remote: await defaultRemote(repository) };
}
