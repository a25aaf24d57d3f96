import type { Changeset, ChangesetFile, VerifyReport } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import { describe, withHunks } from '../snapshots/describe';
import { diff, reversed, withChanges, type Change } from '../snapshots/diff';
import type { CaptureOptions } from '../snapshots/folder';
import { isUnknown, type Snapshot } from '../snapshots/snapshot';
import { digest } from '../system/hash';
import { log } from '../system/log';
import { paced } from '../system/pace';
import { coveringPath } from '../system/paths';
import { skippedIn, withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { undoesWork } from './carried';
import { reviewConflicts } from './conflicts';
import { updateBrief } from './forecast';
import { manifestsAmong } from './manifests';
import { ONLY_A_POINTER, pointersAmong } from './pointers';
import { widenedAmong } from './sparse';

const REFRESH_DELAY_MS = 250;

/** The difference between a thread's base and its tree. */
export interface Staged {
  now: Snapshot;
  /** `now`, with the base's version of each path that `now` does not know. */
  files: string;
  changes: Change[];
  held: Map<string, NonNullable<ChangesetFile['held']>>;
  pointers: Set<string>;
  token: string;
}

export function assertHasTree({ facts }: Thread): void {
  if (facts.kind === 'off')
    throw new OffshootError('NOTHING_TO_DO', `"${facts.title}" works in the checkout itself, so it has no changeset.`);
}

/** Says why a file that is new in the tree is not the agent's work, if it is not. */
export function strangerTest({ thread: { facts }, store }: OpenThread): (path: string) => Promise<'copied' | 'ignored' | undefined> {
  const [copied, revealed] = [new Set(facts.copied.paths), new Set(facts.revealed)];
  const isUnder = async (tops: Set<string>, path: string): Promise<boolean> => {
    const top = tops.size > 0 ? coveringPath(tops, path) : undefined;
    return top !== undefined && !(await store.find(facts.base.id, top));
  };
  return async (path) => {
    if (await isUnder(copied, path)) return 'copied';
    return (await isUnder(revealed, path)) || (await isUnknown(store, facts.base, path)) ? 'ignored' : undefined;
  };
}

export async function stagedIn(open: OpenThread, now: Snapshot): Promise<Staged> {
  const { thread, store } = open;
  const { base, setupChanges } = thread.facts;
  const bySetup = new Map(setupChanges);
  const stranger = strangerTest(open);
  const isLeftOut = async (path: string): Promise<boolean | undefined> =>
    (await isUnknown(store, now, path)) || thread.tree?.folder.isLeftOutBySparseCheckout(path);
  const changes: Change[] = [];
  const unknown: Change[] = [];
  const held: Staged['held'] = new Map();
  const all = await diff(store, base.id, now.id);
  const [pointers, widened] = await Promise.all([pointersAmong(open, all), widenedAmong(open, all)]);
  await paced(all, async (change) => {
    const { path, from, to } = change;
    if (to ? pointers.has(path) || widened.has(path) : await isLeftOut(path)) return unknown.push(reversed(change));
    const why = (from ? undefined : await stranger(path)) ?? (bySetup.get(path) === (to?.id ?? null) ? 'setup' : undefined);
    if (why) held.set(path, why);
    return changes.push(change);
  });
  const token = digest(JSON.stringify([changes, [...held]]));
  return { now, files: await withChanges(store, now.id, unknown), changes, held, pointers, token };
}

export async function stage(open: OpenThread, options?: CaptureOptions): Promise<Staged> {
  assertHasTree(open.thread);
  const now = await open.capture(options);
  await reviewConflicts(open, now);
  return stagedIn(open, now);
}

export function landable({ changes, held }: Staged): Change[] {
  return changes.filter(({ path }) => !held.has(path));
}

export function verifyOf({ facts, live }: Thread, snapshot: string): VerifyReport | null {
  const report = live.verify ?? facts.verify;
  return report && { ...report, stale: report.stale || report.snapshot !== snapshot };
}

/** With line counts, renames and flags. */
export async function filesOf(open: OpenThread, staged: Staged): Promise<ChangesetFile[]> {
  const { base, conflicts } = open.thread.facts;
  const [described, undoing] = await Promise.all([
    describe(open.store, base.id, staged.files, staged.changes),
    undoesWork(open, staged.changes),
  ]);
  const unresolved = new Set(conflicts.map(({ path }) => path));
  return described.flatMap((file): ChangesetFile[] => {
    const { path, oldPath = path } = file;
    const flagged = (one: ChangesetFile): ChangesetFile => ({
      ...one,
      held: staged.held.get(one.path),
      undoesWork: undoing.has(one.path) || undoing.has(one.oldPath ?? one.path) || undefined,
      unresolved: unresolved.has(one.path) || undefined,
    });
    // The two halves of a rename must be able to land apart when only one is held.
    if (staged.held.get(path) === staged.held.get(oldPath)) return [flagged(file)];
    return [flagged({ path: oldPath, status: 'deleted' }), flagged({ path, status: 'added' })];
  });
}

/** The changeset as clients see it. It also brings the rail up to date. */
export async function changesetOf(open: OpenThread, staged: Staged, hunks = false): Promise<Changeset> {
  const { thread, store } = open;
  const { title, base, checkout } = thread.facts;
  const files = await filesOf(open, staged);
  updateBrief(thread, staged, files);
  return {
    id: thread.id,
    title,
    token: staged.token,
    base: base.id,
    snapshot: staged.now.id,
    checkout,
    stagedAt: thread.root,
    files: hunks ? await withHunks(store, base.id, staged.now.id, files) : files,
    skipped: [...(await skippedIn(store, staged.now)), ...[...staged.pointers].map((path) => ({ path, why: ONLY_A_POINTER }))],
    manifests: manifestsAmong(landable(staged), open),
    verify: verifyOf(thread, staged.now.id),
  };
}

export async function refresh(open: OpenThread, options?: CaptureOptions): Promise<Changeset> {
  return changesetOf(open, await stage(open, options));
}

/** After an operation that has happened, a failure to look again must not make it seem to have failed. */
export async function refreshQuietly(open: OpenThread): Promise<void> {
  if (open.thread.facts.kind !== 'off')
    await refresh(open).catch((error: unknown) => log(`Could not refresh the changeset of ${open.thread.id}`, error));
}

export function refreshSoon(thread: Thread): void {
  thread.context.background.soon(`refresh the changeset of ${thread.id}`, REFRESH_DELAY_MS, async () => {
    if (thread.deleted || thread.place?.problem) return;
    await withThread(thread, refreshQuietly).catch((error: unknown) => (thread.deleted ? undefined : Promise.reject(error)));
  });
}
