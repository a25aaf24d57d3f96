import type { MergeConflict } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import { readText } from '../snapshots/describe';
import { diff, withChanges } from '../snapshots/diff';
import { sameEntry } from '../snapshots/listing';
import { CONFLICT_MARKER } from '../snapshots/merge';
import type { Snapshot } from '../snapshots/snapshot';
import { relativePath } from '../threads/choose';
import type { OpenThread } from '../threads/open';
import { assertNoRun, assertSaved } from './guards';

/** A text conflict is resolved once its markers are gone; any other, once the file has been changed. */
async function isResolved({ store }: OpenThread, now: Snapshot, { path, why, thread }: MergeConflict): Promise<boolean> {
  if (why !== 'text') return !sameEntry(await store.find(now.id, path), await store.find(thread, path));
  const content = await readText(store, (await store.file(now.id, path))?.id);
  return content !== undefined && !CONFLICT_MARKER.test(content.toString('latin1'));
}

/** Closes the conflicts that are resolved, and opens again those whose markers are back, as after an editor's undo. */
export async function reviewConflicts(open: OpenThread, now: Snapshot): Promise<void> {
  const { conflicts, cleared } = open.thread.facts;
  const all = [...conflicts, ...cleared];
  const resolved = await Promise.all(all.map((conflict) => isResolved(open, now, conflict)));
  if (resolved.every((isCleared, row) => isCleared === row >= conflicts.length)) return;
  open.thread.record({
    set: { conflicts: all.filter((_, row) => !resolved[row]), cleared: all.filter(({ why }, row) => resolved[row] && why === 'text') },
  });
}

export async function resolve(open: OpenThread, typed: string, take: 'thread' | 'checkout' | 'asIs'): Promise<void> {
  const { thread, store } = open;
  assertNoRun(thread);
  const path = relativePath(typed, [thread.root, thread.facts.checkout]);
  const conflict = thread.facts.conflicts.find((candidate) => candidate.path === path);
  if (!conflict) throw new OffshootError('NOT_FOUND', `${path} has no open conflict in "${thread.facts.title}".`);
  const now = await open.capture();
  const target = take === 'asIs' ? now.id : await withChanges(store, now.id, [{ path, to: await store.file(conflict[take], path) }]);
  const changes = await diff(store, now.id, target);
  assertSaved(thread.context, thread.root, changes);
  await open.apply(changes, {
    snapshot: changes.length > 0 ? await open.snapshotRecord(now, 'safety', `Before resolving ${path}`) : undefined,
    set: { latest: { ...now, id: target }, conflicts: thread.facts.conflicts.filter((other) => other !== conflict) },
  });
}
