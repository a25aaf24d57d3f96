import type { RestorePreview, RunEnd } from '../protocol/threads';
import { diff, type Change } from '../snapshots/diff';
import type { Store } from '../snapshots/store';
import type { SnapshotRecord } from '../threads/log';
import type { OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';

/** A thread's title, or null for the user. */
type Author = string | null;

/** The runs of other threads in the same checkout that were live between two moments. A fork's inherited runs count once. */
function runsBetween(thread: Thread, start: string, finish: string | undefined): { title: string; end: RunEnd }[] {
  const sharers = thread.context.threads.usable.filter((other) => other !== thread && other.root === thread.root);
  return sharers.flatMap(({ facts, prompts, snapshots }) =>
    prompts.flatMap(({ number, at, end }) => {
      const isOwn = at >= facts.createdAt && at !== thread.prompts[number - 1]?.at;
      if (!end || !isOwn || (finish !== undefined && at > finish)) return [];
      const ended = snapshots.findLast(({ prompt }) => prompt === number)?.at ?? at;
      return ended >= start ? [{ title: facts.title, end }] : [];
    }),
  );
}

/** The thread whose run left this version of the file. */
async function authorOf(store: Store, runs: ReturnType<typeof runsBetween>, { path, to }: Change): Promise<string | undefined> {
  for (const { title, end } of runs) {
    const isTouched = end.files.some((file) => file.path === path || file.oldPath === path);
    if (isTouched && (await store.file(end.snapshot, path))?.id === to?.id) return title;
  }
  return undefined;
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
    const relevant = (await diff(store, before.id, after?.id ?? now)).filter(({ path }) => replaced.has(path));
    const runs = relevant.length > 0 ? runsBetween(thread, before.at, after?.at) : [];
    for (const change of relevant) {
      const [from, to] = [version(change.path, change.from?.id), version(change.path, change.to?.id)];
      const soFar = authors.get(from) ?? [];
      authors.set(from, soFar);
      if (before.reason === 'safety' && authors.has(to)) continue; // a restore brought it back
      const other = await authorOf(store, runs, change);
      authors.set(to, other === undefined && after?.reason === 'runEnd' ? soFar : [...soFar, other ?? null]);
    }
  }
  return changes.flatMap(({ path, from }) => [...new Set(authors.get(version(path, from?.id)))].map((by) => ({ path, by })));
}
