import { refreshQuietly } from '../changesets/changeset';
import { assertNoRun, assertNotHeld, assertSaved, type Consent } from '../changesets/guards';
import { OffshootError } from '../protocol/errors';
import type { Snapshot } from '../snapshots/snapshot';
import { closeTree, withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { discard } from '../trees/build';
import { endProcesses, refuseLoss } from './delete';
import { assess } from './losses';
import { drawOnReserve } from './reserve';

/** The tree's files, provided that a snapshot holds all of its work. */
async function archivable(open: OpenThread): Promise<Snapshot> {
  const { thread } = open;
  assertNoRun(thread);
  assertSaved(thread.context, thread.root);
  const assessment = await assess(open, 'archive');
  if (assessment.losses.length > 0 || !assessment.now)
    refuseLoss(thread, 'Archiving', assessment, 'A snapshot cannot hold that. Move or remove it first.');
  return assessment.now;
}

/** Safe to repeat, also after the tree has been rebuilt. */
export async function freeArchived(thread: Thread): Promise<void> {
  const { context, place } = thread;
  if (!place) return;
  await context.trash.insist(place.container, () =>
    thread.queue.run(async () => {
      if (thread.deleted || !thread.facts.archived) return;
      await thread.sync();
      await discard(context.trash, place, true);
    }),
  );
}

/** Frees the tree's disk, and keeps the thread, its branch and its snapshots. */
export async function archive(thread: Thread, consent: Consent): Promise<void> {
  const { context, place } = thread;
  if (!place) throw new OffshootError('NOTHING_TO_DO', `"${thread.facts.title}" works in the checkout itself, so it has no tree to free.`);
  assertNotHeld(thread, consent);
  drawOnReserve(context);
  if (thread.facts.terminal) await withThread(thread, archivable); // a refusal must not end the terminal agent
  await endProcesses(thread);
  await withThread(thread, async (open) => {
    if (thread.facts.archived) return;
    const now = await archivable(open);
    await refreshQuietly(open);
    await open.store.sync();
    thread.record({
      snapshot: await open.snapshotRecord(now, 'archive', 'When it was archived'),
      set: { archived: true, terminal: null },
    });
    await closeTree(thread, false);
  });
  await freeArchived(thread);
  context.clients.broadcast('storage/changed', {});
}
