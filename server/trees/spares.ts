import { statfsSync } from 'node:fs';
import { allFolders } from '../snapshots/capture/state';
import { diff } from '../snapshots/diff';
import type { FileToHash } from '../snapshots/disk/hash';
import { onWorkers, type Effort } from '../snapshots/disk/pool';
import { SIZE, STAMP } from '../snapshots/disk/stamps';
import { LINK } from '../snapshots/listing';
import { randomId } from '../system/files';
import { draft, type Draft } from './build';
import type { Checkout } from './checkout';
import { mark, type Marker } from './markers';
import type { Surroundings } from './project';
import type { Trash } from './trash';
import { Tree, TreePlace, type TreeLayout } from './tree';

const WEEK_MS = 7 * 24 * 3600 * 1000;
/** Lets the thread that asked for the spare get going first. */
const BUILD_DELAY_MS = 1500;

export interface Spare {
  place: TreePlace;
  project: string;
  checkout: string;
  builtAt: number;
  /** Unset while it is being built. */
  content?: Omit<Draft, 'tree'> & { tree?: Tree };
  building?: { effort: Effort; done: Promise<unknown> };
}

function bytesOf({ folder }: Checkout): number {
  let bytes = 0;
  for (const [, { stamps }] of folder.state ? allFolders(folder.state) : [])
    for (let at = SIZE; at < stamps.length; at += STAMP) bytes += stamps[at] ?? 0;
  return bytes;
}

/** Hashes the files whose ids came from git's index. A filter that has since been removed could have made one wrong. */
async function confirmIds({ folder, project: { store } }: Checkout, effort: Effort): Promise<void> {
  if (!folder.hasUnconfirmedIds) return;
  const entries = await diff(store, store.empty, folder.state?.files ?? store.empty);
  const files = entries.map(({ path, to }): FileToHash => ({ path, isLink: to?.mode === LINK }));
  const ids = await onWorkers('hashFiles', files, { root: folder.root, format: store.format }, () => 60, effort);
  await folder.suspect(entries.filter(({ to }, row) => to?.id !== ids[row]).map(({ path }) => path));
  folder.hasUnconfirmedIds = false;
}

/** Trees that are filled ahead of need. A spare already has the id, and so the path, of the thread that will adopt it. */
export class Spares {
  private readonly all = new Set<Spare>();
  private readonly closing = new AbortController();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly trash: Trash,
    private readonly onChange: () => void,
  ) {}

  of(project: string): Spare[] {
    return [...this.all].filter((spare) => spare.project === project);
  }

  /** Takes up a spare that an earlier backend left. */
  reopen(place: TreePlace, { project, checkout, builtAt, snapshot, commit }: NonNullable<Marker['spare']>): void {
    this.all.add({ place, project, checkout, builtAt, content: { snapshot, commit } });
  }

  async dropStale(): Promise<void> {
    await Promise.all([...this.all].filter(({ builtAt }) => Date.now() - builtAt > WEEK_MS).map((spare) => this.drop(spare)));
  }

  async drop(spare: Spare): Promise<void> {
    if (!this.all.delete(spare)) return;
    await spare.building?.done;
    await spare.content?.tree?.folder.release();
    this.trash.put(spare.place.container);
    this.onChange();
  }

  /** A spare that is still being built is hurried along, since that is sooner than starting again. */
  async take(checkout: Checkout, layout: TreeLayout): Promise<Draft | undefined> {
    const spare = this.fitting(checkout, layout).sort((a, b) => Number(!a.content) - Number(!b.content))[0];
    if (!spare) return undefined;
    this.all.delete(spare);
    if (spare.building) spare.building.effort.background = false;
    await spare.building?.done;
    const { content, place } = spare;
    if (!content) return undefined;
    return { ...content, tree: content.tree?.checkout === checkout ? content.tree : new Tree(checkout, place) };
  }

  /** Brings the checkout's spares to the number that is set, in the background. */
  replenish(checkout: Checkout, layout: TreeLayout, isWanted: () => boolean): void {
    const { project } = checkout;
    this.surroundings.background.soon(`build a spare tree for ${checkout.root}`, BUILD_DELAY_MS, async () => {
      const wanted = isWanted() ? project.config.threads.spares : 0;
      const kept = this.fitting(checkout, layout).slice(0, wanted);
      for (const spare of this.of(project.path)) if (spare.checkout === checkout.root && !kept.includes(spare)) await this.drop(spare);
      await this.dropStale();
      for (let missing = wanted - kept.length; missing > 0 && this.hasRoom(checkout); missing--) await this.build(checkout, layout);
      await project.gate.shared(() => confirmIds(checkout, { background: true, signal: this.closing.signal }));
    });
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const { building, content } of this.all) {
      await building?.done;
      await content?.tree?.folder.saveCache();
      await content?.tree?.folder.release();
    }
  }

  private fitting(checkout: Checkout, layout: TreeLayout): Spare[] {
    return this.of(checkout.project.path).filter(
      (spare) => spare.checkout === checkout.root && JSON.stringify(spare.place.layout) === JSON.stringify(layout),
    );
  }

  private hasRoom(checkout: Checkout): boolean {
    const { bavail, bsize } = statfsSync(this.surroundings.home.path);
    return bavail * bsize >= checkout.project.config.limits.spareFreeBytes + 2 * bytesOf(checkout);
  }

  private async build(checkout: Checkout, layout: TreeLayout): Promise<void> {
    const place = new TreePlace(this.surroundings.home, randomId(), layout);
    const spare: Spare = { place, project: checkout.project.path, checkout: checkout.root, builtAt: Date.now() };
    const effort: Effort = { background: true, signal: this.closing.signal };
    const work = checkout.project.gate.shared(async () => {
      // At full priority, since prompts and landings wait for the checkout's turn.
      await checkout.capture(undefined, { signal: effort.signal });
      const content = await draft(checkout, place, (await checkout.head()).commit, false, effort);
      await checkout.project.store.sync();
      mark(place, {
        project: spare.project,
        checkout: spare.checkout,
        builtAt: spare.builtAt,
        snapshot: content.snapshot,
        commit: content.commit,
      });
      spare.content = content;
    });
    const done = work.catch(() => {
      this.all.delete(spare);
      this.trash.put(place.container);
    });
    spare.building = { effort, done };
    this.all.add(spare);
    await done;
    spare.building = undefined;
    this.onChange();
    await work;
  }
}
