import type { Call } from '../protocol/connection';
import { log } from '../system/log';
import { closeTree, keepOpen, withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { discard } from '../trees/build';
import { unmark } from '../trees/markers';
import type { TreePlace } from '../trees/tree';
import { withNewTree } from './new-tree';
import { startSetup } from './setup';

/** Gives an archived thread its tree back, at the same path. */
export async function rebuild(open: OpenThread, place: TreePlace, call: Call): Promise<void> {
  const { thread, checkout } = open;
  const { context } = thread;
  const { latest, base, named } = thread.facts;
  if (place.git) checkout.assertPresent();
  await closeTree(thread, false);
  await discard(context.trash, place, true);
  const order = { layout: place.layout, target: latest.id, commit: base.commit, named: named !== null, rebuildOf: thread.id };
  await withNewTree(context, checkout, order, call, async (tree) => {
    await open.store.sync();
    thread.record({ set: { archived: false, latest, setup: null, copied: { paths: [], at: 0 } } });
    keepOpen(thread, tree);
  });
  await thread.sync().catch((error: unknown) => log(`Could not sync the log of ${thread.id}`, error));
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
