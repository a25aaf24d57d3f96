import { existsSync, mkdirSync } from 'node:fs';
import { resolveRef } from '../git/repository';
import { skipOutsideCone } from '../git/sparse';
import { diff, type Change } from '../snapshots/diff';
import type { Effort } from '../snapshots/disk/pool';
import { allFinished } from '../system/pace';
import type { Checkout } from './checkout';
import { copyIgnoreFiles, copyOuterIgnoreFiles, fill } from './fill';
import { mark } from './markers';
import type { Trash } from './trash';
import { branchOf, Tree, type TreePlace } from './tree';
import { resetWaitingIndex } from './waiting-index';
import { attach, detach } from './worktree';

/** A tree with files in it, that no thread has yet. */
export interface Draft {
  tree: Tree;
  /** The snapshot that it was filled with. */
  snapshot: string;
  /** The commit that its waiting index holds. */
  commit: string | null;
}

/** Removes a tree, and with it git's record. A failure leaves it marked, so that the next start tries again. */
export async function discard(trash: Trash, place: TreePlace, keepBranch: boolean): Promise<void> {
  await detach(place, keepBranch);
  trash.put(place.container);
}

/** Fills a tree with the checkout as it was last captured or, with `empty`, with nothing. */
export async function draft(checkout: Checkout, place: TreePlace, commit: string | null, empty: boolean, effort: Effort): Promise<Draft> {
  const tree = new Tree(checkout, place);
  const state = empty ? undefined : checkout.folder.state;
  const snapshot = state?.files ?? checkout.project.store.empty;
  mark(place);
  mkdirSync(place.root, { recursive: true });
  copyOuterIgnoreFiles(tree);
  try {
    if (state) await tree.folder.assume(await fill(tree, state, commit, effort));
  } catch (error) {
    await tree.folder.release();
    throw error;
  }
  return { tree, snapshot, commit: state ? commit : null };
}

/** Brings a draft to the `target` snapshot, and makes it a worktree if it is to be one. Its branch starts at `start`. */
export async function finish(made: Draft, target: string, start: string | null, isRebuild: boolean, { signal }: Effort): Promise<Tree> {
  const { tree } = made;
  const { checkout, place, folder } = tree;
  const { store } = checkout.project;
  mark(place);
  copyOuterIgnoreFiles(tree);
  const present = await folder.capture({ pin: made.snapshot, signal });

  const connect = async (): Promise<void> => {
    const tip = isRebuild && place.git ? await resolveRef(place.git, `refs/heads/${branchOf(place.id)}`) : null;
    const commit = tip ?? start;
    if (!place.git || !checkout.repository || !commit) return;
    if (commit !== made.commit) await resetWaitingIndex(tree, commit);
    await attach(place, checkout.repository, commit, tip !== null);
  };
  const reachTarget = async (): Promise<Change[]> => {
    const changes = await diff(store, present.id, target);
    await folder.apply({ changes, signal });
    return changes;
  };
  // A fork can adopt a spare before this backend has looked at the checkout.
  const isUnseen = !checkout.folder.state && made.snapshot !== store.empty && existsSync(checkout.root);
  const [, changes] = await allFinished([connect(), reachTarget(), isUnseen ? checkout.capture(undefined, { signal }) : undefined]);
  copyIgnoreFiles(tree);
  // The cone may have been narrowed since the draft was filled.
  if (place.git && changes.some(({ to }) => !to)) await skipOutsideCone(place.git);
  return tree;
}
