import type { Call } from '../protocol/connection';
import { randomId } from '../system/files';
import type { Context } from '../threads/context';
import type { Change, Facts, Identity } from '../threads/log';
import { keepOpen } from '../threads/open';
import { entryFor, type Thread } from '../threads/thread';
import type { Checkout } from '../trees/checkout';
import { unmark } from '../trees/markers';
import { layoutFor } from '../trees/tree';
import { replenishSpares, withNewTree, type TreeOrder } from './new-tree';
import { startSetup } from './setup';

type Given = 'title' | 'titled' | 'project' | 'checkout' | 'subfolder' | 'choice';
export type Newborn = Pick<Identity, Given> & Partial<Facts>;

interface Birth {
  facts: Newborn;
  /** The lines of a parent's log. */
  inherited?: string[];
  change: Change;
  /** Fills the thread's folder before its log is written. */
  prepare?: (thread: Thread) => Promise<void>;
}

/** Makes a tree if there is an order for one, and then the thread, or leaves nothing behind. */
export async function bringToLife(
  context: Context,
  checkout: Checkout,
  order: TreeOrder | undefined,
  { facts, inherited = [], change, prepare }: Birth,
  { client, signal, progress }: Call,
): Promise<Thread> {
  const create = async (id: string): Promise<Thread> => {
    const identity: Omit<Identity, Given> = {
      id,
      createdAt: new Date().toISOString(),
      port: context.threads.reservePorts(),
      kind: !order ? 'off' : order.layout.commonDir ? 'worktree' : 'copy',
      layout: order?.layout ?? layoutFor(checkout, false),
      parent: null,
      parentTitle: null,
      trial: null,
      draft: null,
      archived: false,
      setup: null,
      copied: { paths: [], at: 0 },
      verify: null,
      undo: null,
      terminal: null,
      committed: null,
    };
    await checkout.project.store.sync();
    return context.threads.create(id, [...inherited, JSON.stringify(entryFor({ ...change, set: { ...identity, ...facts } }))], prepare);
  };
  const thread = !order
    ? await create(randomId())
    : await withNewTree(context, checkout, order, { signal, progress }, async (tree) => {
        const made = await create(tree.place.id);
        keepOpen(made, tree);
        return made;
      });
  if (thread.place) unmark(thread.place);
  if (order && !order.named) replenishSpares(context, checkout, order.layout);
  startSetup(thread, client);
  thread.announce();
  context.clients.broadcast('storage/changed', {});
  return thread;
}
