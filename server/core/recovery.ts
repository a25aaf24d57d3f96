import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { refreshSoon } from '../changesets/changeset';
import { followTerminal } from '../runs/terminal';
import { recover } from '../snapshots/apply/journal';
import { compactSoon, wasCompactionDue } from '../storage/compaction';
import { log } from '../system/log';
import type { Context } from '../threads/context';
import { isAlive } from '../threads/terminal-hold';
import type { Thread } from '../threads/thread';
import { discard } from '../trees/build';
import { markedTrees, unmark } from '../trees/markers';
import { TreePlace } from '../trees/tree';

function markCutOff(thread: Thread): void {
  const prompt = thread.prompts.at(-1);
  if (!prompt || prompt.end) return;
  const end = { stopReason: 'cut_off' as const, ms: 0, usage: {}, snapshot: prompt.snapshot, files: [], changedOutside: [] };
  thread.recordOrRemember({ end: { prompt: prompt.number, end } });
  refreshSoon(thread);
}

/** Each tree that was being made or removed ends up whole or gone. */
async function settleTrees({ home, threads, spares, trash }: Context): Promise<void> {
  const clear = (place: TreePlace, keepBranch: boolean): Promise<void> =>
    discard(trash, place, keepBranch).catch((error: unknown) => trash.retryLater(place.container, error, () => discard(trash, place, keepBranch)));
  for (const [id, { layout, spare }] of markedTrees(home)) {
    const place = layout && new TreePlace(home, id, layout);
    if (threads.exactly(id)) {
      if (place) unmark(place);
    } else if (!place) trash.put(join(home.trees, id));
    else if (spare && existsSync(place.root)) spares.reopen(place, spare);
    else await clear(place, false);
  }
  for (const { facts, place } of threads.usable) if (facts.archived && place && existsSync(place.container)) await clear(place, true);
}

/** Puts right whatever a dead backend left. */
export async function recoverHome(context: Context): Promise<void> {
  const { home, threads, agents, spares, trash, background } = context;
  await agents.reapOrphans().catch((error: unknown) => log('Could not end the agents of an earlier backend', error));
  await recover(home.journals);
  await threads.loadAll();
  await settleTrees(context);
  for (const thread of threads.usable) {
    markCutOff(thread);
    if (thread.facts.terminal && isAlive(thread.facts.terminal)) followTerminal(thread);
  }
  for (const project of context.projects.stored()) if (wasCompactionDue(context, project)) compactSoon(context, project);
  background.run('drop old spare trees', () => spares.dropStale());
  trash.emptySoon();
}
