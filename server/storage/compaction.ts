import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readHistory } from '../changesets/history';
import { loadState } from '../snapshots/capture/cache';
import { compact, strandedBytes } from '../snapshots/compact';
import { readTextIfPresent } from '../system/files';
import type { Context } from '../threads/context';
import type { Thread } from '../threads/thread';
import type { Project } from '../trees/project';

const DELAY_MS = 2000;
const MOST_STRANDED_BYTES = 2 ** 20;
/** Present from a delete until the store has been compacted, so that a restart does not forget. */
const DUE_FILE = 'compaction-due';
const OWN_PACK_FILE = 'own-pack';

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
    seen?.id,
    seen?.omitted,
    live.outside?.id,
    live.outside?.omitted,
    ...(tree?.folder.roots ?? []),
    ...(place ? await cachedRoots(place.stampsFile) : []),
  ];
}

/** Everything that a log, a spare or a cache names. */
async function rootsOf(context: Context, project: Project): Promise<Set<string>> {
  const roots: Root[] = readHistory(context, project.path).flatMap(({ before, after }) => [before, after]);
  for (const thread of context.threads.of(project.path)) roots.push(...(await rootsOfThread(thread)));
  for (const { content, place } of context.spares.of(project.path))
    roots.push(content?.snapshot, ...(content?.tree?.folder.roots ?? []), ...(await cachedRoots(place.stampsFile)));
  for (const { folder } of project.checkouts.values()) roots.push(...folder.roots);
  for (const name of readdirSync(project.dir)) if (/^stamps-\w+$/.test(name)) roots.push(...(await cachedRoots(join(project.dir, name))));
  return new Set(roots.filter((root) => root !== undefined));
}

function isDue({ dir, store }: Project): boolean {
  return (
    existsSync(join(dir, DUE_FILE)) ||
    store.isCluttered ||
    strandedBytes(store, readTextIfPresent(join(dir, OWN_PACK_FILE))) > MOST_STRANDED_BYTES
  );
}

/** Gives back the space of snapshots that nothing names, and of packs that the user's repack has stranded. */
export async function compactIfDue(context: Context, path: string): Promise<void> {
  const project = await context.projects.open(path);
  // What a damaged thread names is unknown, so nothing may go.
  const isUnsure = context.threads.all.some(({ damage, facts }) => damage && (facts.project ?? path) === path);
  if (isUnsure || !isDue(project)) return;
  await project.gate.alone(async () => {
    if (!isDue(project)) return;
    const { repository } = await project.checkout();
    for (const { folder } of project.checkouts.values()) await folder.saveCache();
    for (const thread of context.threads.of(path)) await thread.rest();
    writeFileSync(join(project.dir, OWN_PACK_FILE), await compact(project.store, await rootsOf(context, project), repository));
    rmSync(join(project.dir, DUE_FILE), { force: true });
  });
  context.clients.broadcast('storage/changed', {});
}

export function wasCompactionDue({ home }: Context, path: string): boolean {
  return existsSync(join(home.project(path), DUE_FILE));
}

export function compactSoon(context: Context, path: string): void {
  context.background.soon(`compact the store of ${path}`, DELAY_MS, () => compactIfDue(context, path));
}

export function compactAfterDelete(context: Context, path: string): void {
  if (existsSync(context.home.project(path))) writeFileSync(join(context.home.project(path), DUE_FILE), '');
  compactSoon(context, path);
}
