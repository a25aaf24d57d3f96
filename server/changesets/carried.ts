import { hasRootRef } from '../git/repository';
import { isBinary, readText } from '../snapshots/describe';
import type { Change } from '../snapshots/diff';
import type { Entry } from '../snapshots/listing';
import { inParallel } from '../system/pace';
import type { OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { Commit, isCheckoutOf, withLf } from '../trees/committed';

const MOST_COMPARED_BYTES = 2 ** 20;

function lineCounts(content: Buffer | undefined): Map<string, number> | undefined {
  if (!content || isBinary(content)) return undefined;
  const counts = new Map<string, number>();
  for (const line of withLf(content).split('\n')) if (line.trim()) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** Git leaves ORIG_HEAD after a reset or a stash. A fork or a rebuilt tree lacks that ref, so the log remembers it. */
function noteReset(thread: Thread): void {
  const own = thread.place?.git;
  if (own && !thread.facts.wasReset && hasRootRef(own, 'ORIG_HEAD')) thread.record({ set: { wasReset: true } });
}

/**
 * Whether a file that differs from the commit has lost the user's lines all the same. After a reset, one lost line is enough.
 * Otherwise, editing their lines is just editing: all must be lost, and one that they removed must be back, as after `git restore`.
 */
async function lacksTheUsersLines({ thread, store }: OpenThread, commit: Commit, committed: Entry, { from, to }: Change): Promise<boolean> {
  const { wasReset } = thread.facts;
  const contents = [commit.objects.readIfSmall(committed.id, MOST_COMPARED_BYTES), readText(store, from?.id), readText(store, to?.id)];
  const [original, users, present] = (await Promise.all(contents)).map(lineCounts);
  if (!original || !users || !present) return wasReset;
  const edited = [...new Set([...original.keys(), ...users.keys()])].filter((line) => original.get(line) !== users.get(line));
  const lost = edited.filter((line) => present.get(line) === original.get(line));
  if (wasReset) return lost.length > 0;
  return lost.length === edited.length && lost.some((line) => (original.get(line) ?? 0) > (users.get(line) ?? 0));
}

/** The changes that take back uncommitted work which the user carried in, as `git reset --hard`, `stash` and `clean` do. */
export async function undoesWork(open: OpenThread, changes: Change[]): Promise<Set<string>> {
  const { thread, checkout } = open;
  const undoing = new Set<string>();
  if (!thread.place?.git || changes.length === 0) return undoing;
  noteReset(thread);
  const commit = await Commit.open(checkout, thread.facts.base.commit);
  const moved = new Set(changes.filter(({ from }) => !from).map(({ to }) => to?.id));

  const undoes = async (change: Change): Promise<boolean> => {
    const { path, from, to } = change;
    const committed = await commit?.file(path);
    if (committed === 'submodule') return false;
    if (from?.id === to?.id) return thread.facts.wasReset && to?.mode === committed?.mode;
    if (await isCheckoutOf(checkout, from, committed)) return false;
    if (!to) return !moved.has(from?.id);
    if (await isCheckoutOf(checkout, to, committed)) return true;
    return commit !== undefined && committed !== undefined && lacksTheUsersLines(open, commit, committed, change);
  };
  await inParallel(changes, 32, async (change) => (await undoes(change)) && undoing.add(change.path));
  return undoing;
}
