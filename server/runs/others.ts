import type { RestorePreview } from '../protocol/threads';
import { diff, type Change } from '../snapshots/diff';
import type { SnapshotRecord } from '../threads/log';
import type { OpenThread } from '../threads/open';

/** A thread's title, or null for the user. */
type Author = string | null;

/** The thread in the same checkout whose run left this version of the file; failing that, the user. */
async function authorOf({ thread, store }: OpenThread, { path, to }: Change): Promise<Author> {
  for (const other of thread.context.threads.usable) {
    if (other === thread || other.root !== thread.root) continue;
    for (const { end } of other.prompts) {
      const isTouched = end?.files.some((file) => file.path === path || file.oldPath === path);
      if (end && isTouched && (await store.file(end.snapshot, path))?.id === to?.id) return other.facts.title;
    }
  }
  return null;
}

/**
 * With trees off, the checkout also holds work that is not this thread's. Walking the timeline finds it: what changed
 * between two runs is somebody else's, even when a later run has edited the same file.
 */
export async function othersChanges(
  open: OpenThread,
  target: SnapshotRecord,
  now: string,
  changes: Change[],
): Promise<RestorePreview['others']> {
  const { thread, store } = open;
  if (thread.place) return [];
  const replaced = new Set(changes.map(({ path }) => path));
  const version = (path: string, id: string | undefined): string => `${path}\0${id}`;
  /** For each version that a file has had: who else has had a hand in it since the target. */
  const authors = new Map<string, Author[]>();

  for (const [row, before] of thread.snapshots.entries()) {
    if (before === target) for (const known of authors.keys()) authors.set(known, []);
    const after = thread.snapshots[row + 1];
    const isOwn = after?.reason === 'runEnd' || (after?.reason === 'settled' && before.reason === 'settled');
    for (const change of await diff(store, before.id, after?.id ?? now)) {
      if (!replaced.has(change.path)) continue;
      const [from, to] = [version(change.path, change.from?.id), version(change.path, change.to?.id)];
      const soFar = authors.get(from) ?? [];
      authors.set(from, soFar);
      const wasRestored = before.reason === 'safety' && authors.has(to);
      if (!wasRestored) authors.set(to, isOwn ? soFar : [...soFar, await authorOf(open, change)]);
    }
  }
  return changes.flatMap(({ path, from }) => [...new Set(authors.get(version(path, from?.id)))].map((by) => ({ path, by })));
}
