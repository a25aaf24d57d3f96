import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { refreshSoon } from '../changesets/changeset';
import type { RunEnd } from '../protocol/threads';
import { recordEnd } from '../runs/perform';
import { followTerminal } from '../runs/terminal';
import { recover } from '../snapshots/apply/settle';
import { freeArchived } from '../storage/archive';
import { compactSoon, wasCompactionDue } from '../storage/compaction';
import { ifPresent } from '../system/files';
import type { Home } from '../system/home';
import { log } from '../system/log';
import type { Context } from '../threads/context';
import type { PromptRecord } from '../threads/log';
import { withThread, type OpenThread } from '../threads/open';
import { isAlive } from '../threads/terminal-hold';
import type { Thread } from '../threads/thread';
import { readTranscript } from '../threads/transcript';
import { discard } from '../trees/build';
import { markedTrees, unmark, type Marker } from '../trees/markers';
import { TreePlace } from '../trees/tree';

async function recordWhatItLeft(open: OpenThread, cutOff: PromptRecord, end: RunEnd): Promise<void> {
  const { thread } = open;
  await recordEnd(open, { prompt: cutOff }, end);
  const prompt = readTranscript(thread).at(-1);
  if (prompt) thread.emit({ type: 'prompt', prompt });
}

/** The tree is looked at in the background, yet first in the thread's queue. The checkout may have days of the user's own work by now. */
function markCutOff(thread: Thread): void {
  const prompt = thread.prompts.at(-1);
  if (!prompt || prompt.end) return;
  const end = { stopReason: 'cut_off' as const, ms: 0, usage: {}, snapshot: prompt.snapshot, files: [], changedOutside: [] };
  thread.recordOrRemember({ end: { prompt: prompt.number, end } });
  if (thread.place && !thread.place.problem)
    thread.context.background.run(`record what the cut-off run left in ${thread.id}`, () =>
      withThread(thread, (open) => recordWhatItLeft(open, prompt, end)),
    );
  refreshSoon(thread);
}

/** The backend must start whatever goes wrong here, or nobody could free the disk or remove the cause. */
async function attempt(what: string, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    log(`Could not ${what}`, error);
  }
}

async function settleMarked(context: Context, id: string, { layout, spare }: Partial<Marker>): Promise<void> {
  const { home, threads, spares, trash } = context;
  const place = layout && new TreePlace(home, id, layout);
  if (threads.exactly(id)) {
    if (place) unmark(place);
  } else if (!place) trash.put(join(home.trees, id));
  else if (spare && existsSync(place.root)) spares.reopen(place, spare);
  else await trash.insist(place.container, () => discard(trash, place, false));
}

/** Each tree that was being made or removed ends up whole or gone. */
async function settleTrees(context: Context): Promise<void> {
  for (const [id, marker] of markedTrees(context.home)) await attempt(`settle the tree ${id}`, () => settleMarked(context, id, marker));
  for (const thread of context.threads.usable) {
    if (thread.facts.archived && thread.place && existsSync(thread.place.container)) await freeArchived(thread);
  }
}

const pathsIn = (folder: string, pattern: RegExp): string[] =>
  (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => pattern.test(name)).map((name) => join(folder, name));

/** Removes the files that were being written to take another's place. */
function removeDrafts(home: Home): void {
  const projects = pathsIn(home.projects, /./);
  const stores = projects.map((project) => join(project, 'store'));
  const drafts = [
    ...[home.path, ...projects, ...stores].flatMap((folder) => pathsIn(folder, /\.[0-9a-f]{8}\.tmp$/)),
    ...stores.flatMap((store) => ['objects', 'objects/pack'].flatMap((folder) => pathsIn(join(store, folder), /^tmp_/))),
    // A tree's own folder never starts with a dot.
    ...pathsIn(home.trees, /./).flatMap((container) => pathsIn(container, /^\..+\.(tmp|new)$/)),
  ];
  for (const draft of drafts) rmSync(draft, { recursive: true, force: true });
}

/** Puts right whatever a dead backend left. */
export async function recoverHome(context: Context): Promise<void> {
  const { home, threads, agents, spares, trash, background } = context;
  await attempt('end the agents of an earlier backend', () => agents.reapOrphans());
  await attempt('remove half-written files', () => removeDrafts(home));
  await recover(home.journals);
  await threads.loadAll();
  await attempt('settle the trees', () => settleTrees(context));
  for (const thread of threads.usable) {
    markCutOff(thread);
    if (thread.facts.terminal && isAlive(thread.facts.terminal)) followTerminal(thread);
  }
  for (const project of context.projects.stored()) if (wasCompactionDue(context, project)) compactSoon(context, project);
  background.run('drop old spare trees', () => spares.dropStale());
  trash.emptySoon();
}
