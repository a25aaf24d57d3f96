import { refreshSoon } from '../changesets/changeset';
import { OffshootError } from '../protocol/errors';
import type { Params, Result } from '../protocol/requests';
import { describe, withHunks } from '../snapshots/describe';
import { withChanges } from '../snapshots/diff';
import { knownChanges, type Snapshot } from '../snapshots/snapshot';
import type { Store } from '../snapshots/store';
import type { FileChange } from '../protocol/changesets';
import type { Context } from '../threads/context';
import type { OpenThread } from '../threads/open';
import { snapshotNamed } from './restore';

const MOST_READ_BYTES = 64 * 2 ** 20;

export async function takeSnapshot(open: OpenThread, reason: 'manual' | 'settled'): Promise<Result<'snapshot/take'>> {
  const { thread } = open;
  const record = await open.snapshotRecord(
    await open.capture(),
    reason,
    reason === 'manual' ? 'When asked for' : 'When the files had settled',
  );
  const last = thread.snapshots.at(-1);
  const isNew = record.id !== last?.id || record.omitted !== last.omitted || record.base.id !== last.base.id;
  if (isNew) {
    thread.record({ snapshot: record });
    refreshSoon(thread);
  }
  return { id: record.id, skipped: record.skipped };
}

export async function differences(store: Store, from: Snapshot, to: Snapshot, hunks: boolean): Promise<FileChange[]> {
  const changes = await knownChanges(store, from, to);
  const files = await describe(store, from.id, await withChanges(store, from.id, changes), changes);
  return hunks ? withHunks(store, from.id, to.id, files) : files;
}

export async function diffSnapshots(open: OpenThread, params: Params<'snapshot/diff'>): Promise<Result<'snapshot/diff'>> {
  const { thread, store } = open;
  // Landings, conflicts and comparisons name snapshots that are not on the timeline.
  const named = async (id: string): Promise<Snapshot> => {
    const isOffTimeline =
      id.length === store.empty.length && /^[0-9a-f]+$/.test(id) && !thread.snapshots.some((record) => record.id === id);
    if (!isOffTimeline) return snapshotNamed(thread, id);
    await store.listing(id);
    return { id, omitted: store.empty };
  };
  const [from, to] = await Promise.all([named(params.from), params.to === undefined ? open.capture() : named(params.to)]);
  return { from: from.id, to: to.id, files: await differences(store, from, to, Boolean(params.hunks)) };
}

export async function readFromSnapshot(
  context: Context,
  { project: path, snapshot, path: file }: Params<'snapshot/read'>,
): Promise<Result<'snapshot/read'>> {
  if (!/^[0-9a-f]{40,64}$/.test(snapshot)) throw new OffshootError('BAD_REQUEST', `"${snapshot}" is not the whole id of a snapshot.`);
  const { store, gate } = await context.projects.open(path);
  return gate.shared(async () => {
    const entry = await store.file(snapshot, file);
    const content = entry && (await store.readIfSmall(entry.id, MOST_READ_BYTES));
    if (entry && !content) throw new OffshootError('LIMIT_EXCEEDED', `${file} is too large to show.`);
    return content ? { base64: content.toString('base64') } : null;
  });
}
