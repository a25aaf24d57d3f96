import { isDeepStrictEqual } from 'node:util';
import type { MergeConflict, UpdateResult } from '../protocol/changesets';
import { isRefusal, OffshootError } from '../protocol/errors';
import { briefly } from '../snapshots/describe';
import { diff, withChanges, type Change } from '../snapshots/diff';
import type { Effort } from '../snapshots/disk/pool';
import { sameEntry } from '../snapshots/listing';
import { merge } from '../snapshots/merge';
import { isUnknown, type Snapshot } from '../snapshots/snapshot';
import { log } from '../system/log';
import { nameSome } from '../system/paths';
import type { Base } from '../threads/log';
import type { OpenThread } from '../threads/open';
import { copyIgnoreFiles } from '../trees/fill';
import { follow } from '../trees/worktree';
import { assertHasTree, stage, stagedIn } from './changeset';
import { assertCheckoutReady, assertNotHeld, assertSameBranch, assertSaved, type Consent } from './guards';
import { manifestsAmong } from './manifests';
import { countFiles } from './select';

interface Incoming {
  incoming: Change[];
  /** The base that holds them. */
  base: Base;
}

const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

export function offerSetup(open: OpenThread, changes: Change[]): void {
  const { thread, config } = open;
  const manifests = config.threads.setup.length > 0 && thread.place ? manifestsAmong(changes, open) : [];
  const hint = `${nameSome(manifests)} changed, so the tree's dependencies may be out of date.`;
  if (manifests.length > 0) thread.recordOrRemember({ notice: thread.notice('info', hint, 'runSetup') });
}

/** The checkout's versions of files that it now leaves out of its snapshots, where the thread has changed them too. */
async function hiddenEdits({ thread, store, checkout }: OpenThread, leftOut: Change[]): Promise<Change[]> {
  const ours = (thread.seen ?? thread.facts.latest).id;
  const edits: Change[] = [];
  for (const { path, from } of leftOut) {
    if (sameEntry(await store.file(ours, path), from)) continue;
    const taken = await checkout
      .capture([path])
      .catch((error: unknown) => (isRefusal(error, 'LIMIT_EXCEEDED', 'IO_FAILED') ? undefined : Promise.reject(error)));
    const to = taken && (await store.file(taken.id, path));
    if (to && !sameEntry(to, from)) edits.push({ path, from, to });
  }
  return edits;
}

/** What the user changed since the base. A file that the checkout now leaves out keeps its base version, unless both changed it. */
async function incomingChanges(open: OpenThread, effort: Effort): Promise<Incoming> {
  const { thread, store, checkout } = open;
  const [now, head] = await Promise.all([open.captureCheckout(effort), checkout.head()]);
  const incoming: Change[] = [];
  const leftOut: Change[] = [];
  for (const change of await diff(store, thread.facts.base.id, now.id)) {
    const isLeftOut = !change.to && ((await isUnknown(store, now, change.path)) || checkout.folder.isLeftOutBySparseCheckout(change.path));
    (isLeftOut ? leftOut : incoming).push(change);
  }
  incoming.push(...(await hiddenEdits(open, leftOut)));
  const id = leftOut.length === 0 ? now.id : await withChanges(store, thread.facts.base.id, incoming);
  return { incoming, base: { id, omitted: now.omitted, ...head } };
}

interface Merge extends Incoming {
  /** The tree before it. */
  now: Snapshot;
  changes: Change[];
  conflicts: MergeConflict[];
}

async function planMerge(open: OpenThread, effort: Effort): Promise<Merge> {
  const { thread, store } = open;
  const old = thread.facts.base;
  const { incoming, base } = await incomingChanges(open, effort);
  // A file that the tree ignores, where the checkout now has one, must take part in the merge.
  const added = incoming.filter(({ from }) => !from);
  const pin = await withChanges(store, old.id, added);
  const { now, changes: own, held } = await stagedIn(open, await open.capture({ ...effort, pin }));

  // What setup wrote gives way to the user's version: running setup again brings it back.
  const ours = new Map(own.map((change) => [change.path, change.to]));
  const yielding = incoming.map((change) => (held.get(change.path) === 'setup' ? { ...change, from: ours.get(change.path) } : change));
  const merged = await merge(store, now.id, own, yielding);
  const conflicts = merged.conflicts.map((conflict): MergeConflict => ({ ...conflict, base: old.id, checkout: base.id, thread: now.id }));
  const changes: Change[] = [];
  for (const change of merged.changes) if (change.from || !(await isUnknown(store, now, change.path))) changes.push(change);
  return { incoming, base, now, changes, conflicts: conflicts.sort(byPath) };
}

async function applyMerge(open: OpenThread, { incoming, base, now, changes, conflicts }: Merge, effort: Effort): Promise<void> {
  const { thread, store } = open;
  assertSaved(thread.context, thread.root, changes);
  const names = nameSome(conflicts.map(({ path }) => path));
  const merged = nameSome(incoming.map(({ path }) => path));
  const told = `The user's newer work was merged into your files: ${merged}. Read a file again before you edit it.`;
  await open.apply(
    changes,
    {
      snapshot: await open.snapshotRecord(now, 'safety', 'Before updating from the checkout'),
      set: {
        base,
        conflicts,
        cleared: [],
        latest: { ...now, id: await withChanges(store, now.id, changes) },
        ...thread.telling(names ? `${told} These have conflicts: ${names}.` : told),
      },
      notice: names
        ? thread.notice('updated', `Updated from the checkout, with conflicts in ${names}.`, 'resolveConflicts')
        : thread.notice('updated', `Updated ${countFiles(changes)} from the checkout.`),
    },
    effort,
  );
  offerSetup(open, changes);
}

/** Merges the user's newer work into the tree. With `onlyIfClean`, a conflict leaves everything as it is. */
export async function bringIn(open: OpenThread, onlyIfClean: boolean, effort: Effort = {}): Promise<UpdateResult> {
  const { thread } = open;
  const old = thread.facts.base;
  const planned = await planMerge(open, effort);
  const { base, now, changes, conflicts } = planned;
  const result = { files: changes.toSorted(byPath).map(briefly), conflicts, safety: now.id };
  if (onlyIfClean && conflicts.length > 0) return result;

  if (changes.length > 0 || conflicts.length > 0) await applyMerge(open, planned, effort);
  // `latest` moves with the base, or a tree rebuilt from it would read as deleting what the base gained.
  else if (!isDeepStrictEqual(base, old)) thread.record({ set: { base, latest: now } });

  if (thread.tree) copyIgnoreFiles(thread.tree);
  const logFailure = (error: unknown): void => log(`The branch of ${thread.id} could not follow`, error);
  if (thread.place) await follow(thread.place, old.commit, base.commit).catch(logFailure);
  return result;
}

export async function update(open: OpenThread, consent: Consent, effort: Effort): Promise<UpdateResult> {
  const { thread, checkout } = open;
  assertHasTree(thread);
  assertNotHeld(thread, consent);
  assertCheckoutReady(checkout);
  await assertSameBranch(open, consent);
  await stage(open, effort);
  const paths = thread.facts.conflicts.map(({ path }) => path);
  if (paths.length > 0)
    throw new OffshootError('UNRESOLVED_CONFLICTS', `The last update left conflicts in ${nameSome(paths)}. Resolve them first.`, { paths });
  return bringIn(open, false, effort);
}

/** Brings a tree that has no work of its own up to the checkout. It is a courtesy, so whatever stands in its way just stops it. */
export async function catchUp(open: OpenThread): Promise<void> {
  try {
    if (open.thread.facts.archived) return;
    assertNotHeld(open.thread, { byItsRun: true });
    assertCheckoutReady(open.checkout);
    await assertSameBranch(open, {});
    await bringIn(open, true);
  } catch (error) {
    if (!isRefusal(error, 'TERMINAL_ACTIVE', 'CHECKOUT_BUSY', 'BRANCH_CHANGED', 'UNSAVED_CHANGES'))
      log(`Could not bring ${open.thread.id} up to the checkout`, error);
  }
}
