import { existsSync } from 'node:fs';
import type { Effort } from '../snapshots/disk/pool';
import { randomId } from '../system/files';
import { log } from '../system/log';
import type { Context } from '../threads/context';
import { discard, draft, finish } from '../trees/build';
import type { Checkout } from '../trees/checkout';
import { Commit } from '../trees/committed';
import { TreePlace, type Tree, type TreeLayout } from '../trees/tree';

export interface TreeOrder {
  layout: TreeLayout;
  /** The snapshot that it must hold. */
  target: string;
  /** Where its branch starts. */
  commit: string | null;
  /** It holds only named files, so the checkout is not copied. */
  named: boolean;
  /** The thread, when its tree is being made again. */
  rebuildOf?: string;
}

/** Makes a tree, from a spare if there is one, and hands it to `claim`. If either fails, nothing is left behind. */
export async function withNewTree<T>(
  context: Context,
  checkout: Checkout,
  order: TreeOrder,
  effort: Effort,
  claim: (tree: Tree) => Promise<T>,
): Promise<T> {
  const { layout, target, named, rebuildOf } = order;
  let made = named || rebuildOf ? undefined : await context.spares.take(checkout, layout);
  const place = made?.tree.place ?? new TreePlace(context.home, rebuildOf ?? randomId(), layout);
  try {
    // History may have been rewritten since the thread that is forked or rebuilt began.
    const commit = layout.commonDir && !(await Commit.open(checkout, order.commit)) ? (await checkout.head()).commit : order.commit;
    const isEmpty = named || !existsSync(checkout.root);
    if (!made && !isEmpty) await checkout.capture(undefined, effort);
    made ??= await draft(checkout, place, commit, isEmpty, effort);
    const tree = await finish(made, target, commit, rebuildOf !== undefined, effort);
    effort.signal?.throwIfAborted();
    return await claim(tree);
  } catch (error) {
    await made?.tree.folder.release();
    await discard(context.trash, place, rebuildOf !== undefined).catch((cause: unknown) =>
      log(`Could not clear away ${place.container}`, cause),
    );
    throw error;
  }
}

export function replenishSpares(context: Context, checkout: Checkout, layout: TreeLayout): void {
  context.spares.replenish(checkout, layout, () => existsSync(checkout.root));
}
