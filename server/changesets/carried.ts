import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isBinary, readText } from '../snapshots/describe';
import type { Change } from '../snapshots/diff';
import type { Entry } from '../snapshots/listing';
import { inParallel } from '../system/pace';
import type { OpenThread } from '../threads/open';
import { Commit, isCheckoutOf, withLf } from '../trees/committed';

function lineCounts(content: Buffer): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of withLf(content).split('\n')) if (line.trim()) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** Whether every line that the user added or removed is as in the commit again, whatever else has changed. */
async function lacksTheUsersLines({ store }: OpenThread, commit: Commit, committed: Entry, { from, to }: Change): Promise<boolean> {
  const contents = await Promise.all([commit.objects.readIfSmall(committed.id, 2 ** 20), readText(store, from?.id), readText(store, to?.id)]);
  const [original, users, present] = contents.map((content) => (content && !isBinary(content) ? lineCounts(content) : undefined));
  if (!original || !users || !present) return true;
  const edited = [...new Set([...original.keys(), ...users.keys()])].filter((line) => original.get(line) !== users.get(line));
  return edited.length > 0 && edited.some((line) => present.get(line) === original.get(line));
}

/** The changes that take back uncommitted work which the user carried in, as `git reset --hard`, `stash` and `clean` do. */
export async function undoesWork(open: OpenThread, changes: Change[]): Promise<Set<string>> {
  const { thread, checkout } = open;
  const undoing = new Set<string>();
  const gitDir = thread.place?.git?.gitDir;
  if (!gitDir || changes.length === 0) return undoing;
  const commit = await Commit.open(checkout, thread.facts.base.commit);
  const moved = new Set(changes.filter(({ from }) => !from).map(({ to }) => to?.id));
  // Git leaves this file after a reset or a stash. Without it, editing the user's lines is just editing.
  const wasReset = existsSync(join(gitDir, 'ORIG_HEAD'));

  await inParallel(changes, 32, async (change) => {
    const { path, from, to } = change;
    const committed = await commit?.file(path);
    if (committed === 'submodule' || from?.id === to?.id || (await isCheckoutOf(checkout, from, committed))) return;
    const isReverted = to ? await isCheckoutOf(checkout, to, committed) : !moved.has(from?.id);
    if (isReverted || (wasReset && to && commit && committed && (await lacksTheUsersLines(open, commit, committed, change)))) undoing.add(path);
  });
  return undoing;
}
