import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { refreshQuietly } from '../changesets/changeset';
import { assertNoRun } from '../changesets/guards';
import { resolveRef } from '../git/repository';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { statIfPresent } from '../system/files';
import { closeTree, keepOpen, withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { discard } from '../trees/build';
import { Commit } from '../trees/committed';
import { resetWaitingIndex } from '../trees/fill';
import { unmark } from '../trees/markers';
import { branchOf, Tree, type TreePlace } from '../trees/tree';
import { attach, link } from '../trees/worktree';
import { withNewTree } from './new-tree';
import { startSetup } from './setup';

/** Gives an archived thread its tree back, at the same path. */
async function rebuild(open: OpenThread, place: TreePlace, call: Call): Promise<void> {
  const { thread, checkout } = open;
  const { context } = thread;
  const { latest, base, named } = thread.facts;
  if (place.git) checkout.assertPresent();
  await closeTree(thread, false);
  await discard(context.trash, place, true);
  const order = { layout: place.layout, target: latest.id, commit: base.commit, named: named !== null, rebuildOf: thread.id };
  await withNewTree(context, checkout, order, call, async (tree) => {
    thread.record({ set: { archived: false, setup: null, copied: { paths: [], at: 0 } } });
    await thread.sync();
    keepOpen(thread, tree);
  });
  unmark(place);
  startSetup(thread, call.client);
  context.clients.broadcast('storage/changed', {});
}

/** Opening an archived thread rebuilds its tree. Any other is left as it is. */
export async function wake(thread: Thread, call: Call): Promise<Thread> {
  if (thread.facts.archived)
    await withThread(thread, async (open) => thread.facts.archived && thread.place && rebuild(open, thread.place, call));
  return thread;
}

/** The files are there, but git has forgotten the worktree or the tree has lost its `.git`. */
async function reconnect({ thread, checkout }: OpenThread, place: TreePlace): Promise<void> {
  const { repository } = checkout;
  if (!place.git) return;
  const dotGit = join(place.root, '.git');
  if (statIfPresent(dotGit)?.isDirectory()) {
    throw new OffshootError(
      'TREE_MISSING',
      `${dotGit} has become a repository of its own. Move that folder out of the tree, and repair again.`,
    );
  }
  if (existsSync(join(place.git.gitDir, 'HEAD'))) return link(place);
  const tip = repository && (await resolveRef(repository, `refs/heads/${branchOf(thread.id)}`));
  const { commit: baseCommit } = thread.facts.base;
  const commit = tip ?? ((await Commit.open(checkout, baseCommit)) ? baseCommit : (await checkout.head()).commit);
  if (!repository || !commit)
    throw new OffshootError(
      'PROJECT_MISSING',
      `${checkout.root} is no longer a git repository with commits, so the tree cannot be linked to it.`,
    );
  await resetWaitingIndex(new Tree(checkout, place), commit);
  await attach(place, repository, commit, Boolean(tip));
}

export async function repair(thread: Thread, call: Call): Promise<void> {
  assertNoRun(thread);
  await withThread(thread, async (open) => {
    const { place } = thread;
    if (!place) return;
    if (place.git) open.checkout.assertPresent();
    await thread.context.agents.stop(thread.id);
    if (!thread.facts.archived && existsSync(place.root)) await reconnect(open, place);
    else {
      // Archived meanwhile, so that a crash cannot leave half a tree that reads as deletions.
      const notice = thread.facts.archived
        ? undefined
        : thread.notice('info', 'The tree was gone, and was rebuilt from its last snapshot.');
      thread.record({ set: { archived: true }, notice });
      await thread.sync();
      await rebuild(open, place, call);
    }
    await refreshQuietly(open);
    thread.announce();
  });
}
