import { mayBeSparse } from '../git/sparse';
import type { Change } from '../snapshots/diff';
import { inParallel } from '../system/pace';
import type { OpenThread } from '../threads/open';
import { Commit, isCheckoutOf } from '../trees/committed';

/** The committed files that the tree has gained only because its sparse checkout was widened past the user's. */
export async function widenedAmong(open: OpenThread, changes: Change[]): Promise<Set<string>> {
  const { thread, checkout } = open;
  const widened = new Set<string>();
  const added = changes.filter(({ from }) => !from);
  if (added.length === 0 || !checkout.repository || !mayBeSparse(checkout.repository)) return widened;
  // The capture reads which paths the checkout leaves out.
  const [commit] = await Promise.all([Commit.open(checkout, thread.facts.base.commit), open.captureCheckout()]);
  await inParallel(added, 32, async ({ path, to }) => {
    const committed = checkout.folder.isLeftOutBySparseCheckout(path) ? await commit?.file(path) : undefined;
    if (committed && committed !== 'submodule' && (await isCheckoutOf(checkout, to, committed))) widened.add(path);
  });
  return widened;
}
