import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readHistory } from '../changesets/history';
import { loadState } from '../snapshots/capture/cache';
import { Compaction, isWasteful } from '../snapshots/compact';
import { randomId, readTextIfPresent } from '../system/files';
import type { Context } from '../threads/context';
import type { Thread } from '../threads/thread';
import type { Project } from '../trees/project';

const DELAY_MS = 2000;
/** Present from a delete until the store has been compacted, so that a restart does not forget. Each delete writes it anew. */
const DUE_FILE = 'compaction-due';

type Root = string | undefined;

async function cachedRoots(file: string): Promise<Root[]> {
  const state = await loadState(file);
  return [state?.files, state?.omitted];
}

async function rootsOfThread(thread: Thread): Promise<Root[]> {
  const { facts, snapshots, seen, live, place, tree } = thread;
  const points = [...snapshots, { ...facts.latest, base: facts.base, conflicts: [...facts.conflicts, ...facts.cleared] }];
  const recorded = points.flatMap(({ id, omitted, base, conflicts }) => [
    id,
    omitted,
    base.id,
    base.omitted,
    ...conflicts.flatMap((sides) => [sides.base, sides.checkout, sides.thread]),
  ]);
  return [
    ...recorded,
    ...[seen, live.outside, thread.outsideOfTerminal].flatMap((snapshot) => [snapshot?.id, snapshot?.omitted]),
    ...(tree?.folder.roots ?? []),
    ...(place ? await cachedRoots(place.stampsFile) : []),
  ];
}

/** Everything that a log, a spare or a cache names. */
async function rootsOf(context: Context, project: Project): Promise<Set<string>> {
  for (const { folder } of project.checkouts.values()) await folder.saveCache();
  for (const thread of context.threads.of(project.path)) await thread.rest();
  const roots: Root[] = readHistory(context, project.path).flatMap(({ before, after }) => [before, after]);
  for (const thread of context.threads.of(project.path)) roots.push(...(await rootsOfThread(thread)));
  for (const { content, place } of context.spares.of(project.path))
    roots.push(content?.snapshot, ...(content?.tree?.folder.roots ?? []), ...(await cachedRoots(place.stampsFile)));
  for (const { folder } of project.checkouts.values()) roots.push(...folder.roots);
  for (const name of readdirSync(project.dir)) if (/^stamps-\w+$/.test(name)) roots.push(...(await cachedRoots(join(project.dir, name))));
  return new Set(roots.filter((root) => root !== undefined));
}

/** Gives back the space of snapshots that nothing names, and of packs that the user's repack has stranded. */
export async function compactIfDue(context: Context, path: string): Promise<void> {
  const project = await context.projects.open(path);
  const { store, gate } = project;
  const dueFile = join(project.dir, DUE_FILE);
  await store.repacking(async () => {
    // What a damaged thread names is unknown, so nothing may go.
    if (context.threads.all.some(({ damage, facts }) => damage && (facts.project ?? path) === path)) return;
    const due = readTextIfPresent(dueFile);
    if (due === undefined && !(await isWasteful(store))) return;
    const compaction = new Compaction(store, (await project.checkout()).repository);
    // The long part holds nobody up. The project then waits only for what is new since.
    await gate.shared(async () => compaction.gather(await rootsOf(context, project)));
    await gate.alone(async () => {
      await compaction.gather(await rootsOf(context, project));
      await compaction.removeTheRest();
    });
    if (readTextIfPresent(dueFile) === due) rmSync(dueFile, { force: true });
    context.clients.broadcast('storage/changed', {});
  });
}

export function wasCompactionDue({ home }: Context, path: string): boolean {
  return existsSync(join(home.project(path), DUE_FILE));
}

export function compactSoon(context: Context, path: string): void {
  context.background.soon(`compact the store of ${path}`, DELAY_MS, () => compactIfDue(context, path));
}

export function compactAfterDelete(context: Context, path: string): void {
  if (existsSync(context.home.project(path))) writeFileSync(join(context.home.project(path), DUE_FILE), randomId());
  compactSoon(context, path);
}
