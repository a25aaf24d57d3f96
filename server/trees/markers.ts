import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readTextIfPresent } from '../system/files';
import type { Home } from '../system/home';
import { log } from '../system/log';
import type { TreeLayout, TreePlace } from './tree';

/**
 * A tree with a marker holds nobody's work: it is being made, is being deleted, or is a spare. After a crash, only such a
 * tree may be removed for having no thread.
 */
export interface Marker {
  layout: TreeLayout;
  spare?: { project: string; checkout: string; snapshot: string; commit: string | null; builtAt: number };
}

const NAME = '.unclaimed';

export function mark(place: TreePlace, spare?: Marker['spare']): void {
  const file = join(place.container, NAME);
  mkdirSync(place.container, { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify({ layout: place.layout, spare } satisfies Marker));
  renameSync(`${file}.new`, file);
}

/** The tree already has its thread, so a failure here undoes nothing. The next start tries again. */
export function unmark(place: TreePlace): void {
  try {
    rmSync(join(place.container, NAME), { force: true });
  } catch (error) {
    log(`Could not unmark ${place.container}`, error);
  }
}

/** The trees that are marked. One that died before its marker was whole has nothing else in it, and no layout. */
export function markedTrees(home: Home): Map<string, Partial<Marker>> {
  const marked = new Map<string, Partial<Marker>>();
  for (const id of ifPresent(() => readdirSync(home.trees)) ?? []) {
    const text = readTextIfPresent(join(home.trees, id, NAME));
    if (text?.endsWith('}')) marked.set(id, JSON.parse(text) as Marker);
    else if (ifPresent(() => readdirSync(join(home.trees, id)))?.every((name) => name.startsWith(NAME))) marked.set(id, {});
  }
  return marked;
}
