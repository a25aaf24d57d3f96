import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { refreshQuietly } from '../changesets/changeset';
import { assertNoRun } from '../changesets/guards';
import { countFiles } from '../changesets/select';
import { resolveRef } from '../git/repository';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { plan } from '../snapshots/apply/plan';
import { withChanges } from '../snapshots/diff';
import { knownChanges } from '../snapshots/snapshot';
import { statIfPresent } from '../system/files';
import { closeTree, withThread, type OpenThread } from '../threads/open';
import { wasReplaced } from '../threads/replaced';
import type { Thread } from '../threads/thread';
import { Commit } from '../trees/committed';
import { branchOf, Tree, type TreePlace } from '../trees/tree';
import { resetWaitingIndex } from '../trees/waiting-index';
import { attach, link } from '../trees/worktree';
import { rebuild } from './rebuild';

/** With no repository left to be a worktree of, the thread's work can still land from a copy. */
async function becomeCopy(thread: Thread): Promise<void> {
  const { layout, base, checkout } = thread.facts;
  rmSync(join(thread.root, '.git'), { force: true });
  await closeTree(thread, false);
  thread.record({
    set: { kind: 'copy', layout: { ...layout, commonDir: null }, base: { ...base, commit: null, branch: null } },
    notice: thread.notice('info', `${checkout} is no longer a git repository with commits, so the tree is now a plain copy.`),
  });
}

/** The files are there, but git has forgotten the worktree or the tree has lost its `.git`. */
async function reconnect({ thread, checkout }: OpenThread, place: TreePlace): Promise<void> {
  const { repository } = checkout;
  if (!place.git) return;
  if (existsSync(join(place.git.gitDir, 'HEAD'))) return link(place);
  const tip = repository && (await resolveRef(repository, `refs/heads/${branchOf(thread.id)}`));
  const { commit: baseCommit } = thread.facts.base;
  const commit = tip ?? ((await Commit.open(checkout, baseCommit)) ? baseCommit : (await checkout.head()).commit);
  if (!repository || repository.prefix || !commit) return becomeCopy(thread);
  await resetWaitingIndex(new Tree(checkout, place), commit);
  await attach(place, repository, commit, Boolean(tip));
}

/** Files that went with the tree's `.git`, or with its folder, come back from the last snapshot. Those that are there stay. */
async function refill(open: OpenThread, place: TreePlace): Promise<void> {
  const { thread, store } = open;
  const now = await open.captureTree({ scan: true });
  const isGutted = place.git ? !statIfPresent(join(place.root, '.git')) : await wasReplaced(thread, store, now);
  if (!isGutted) return;
  const missing = (await knownChanges(store, now, thread.facts.latest)).filter(({ from }) => !from);
  const blocked = new Set((await plan(place.root, store.format, missing)).conflicts.map(({ path }) => path));
  const changes = missing.filter(({ path }) => !blocked.has(path));
  const notice = thread.notice('info', `Put back ${countFiles(changes)} that the tree had lost, from its last snapshot.`);
  await open.apply(changes, {
    set: { latest: { ...now, id: await withChanges(store, now.id, changes) } },
    ...(changes.length > 0 && { notice }),
  });
}

async function mend(open: OpenThread, place: TreePlace): Promise<void> {
  const dotGit = join(place.root, '.git');
  if (place.git && statIfPresent(dotGit)?.isDirectory()) {
    throw new OffshootError(
      'TREE_MISSING',
      `${dotGit} has become a repository of its own. Move that folder out of the tree, and repair again.`,
    );
  }
  // In this order, a crash cannot leave a tree that seems whole and reads as deletions.
  await refill(open, place);
  await reconnect(open, place);
}

/** It is archived meanwhile, so that a crash cannot leave half a tree. */
async function makeAgain(open: OpenThread, place: TreePlace, call: Call): Promise<void> {
  const { thread } = open;
  const notice = thread.facts.archived ? undefined : thread.notice('info', 'The tree was gone, and was rebuilt from its last snapshot.');
  thread.record({ set: { archived: true }, notice });
  await thread.sync();
  await rebuild(open, place, call);
}

export async function repair(thread: Thread, call: Call): Promise<void> {
  assertNoRun(thread);
  await withThread(thread, async (open) => {
    const { place } = thread;
    if (!place) return;
    if (place.git) open.checkout.assertPresent();
    await thread.context.agents.stop(thread.id);
    await (!thread.facts.archived && existsSync(place.root) ? mend(open, place) : makeAgain(open, place, call));
    await refreshQuietly(open);
    thread.announce();
  });
}
