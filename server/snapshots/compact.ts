import { readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Repository } from '../git/repository';
import { gitText } from '../git/run';
import { statIfPresent, syncFolder } from '../system/files';
import { linkPacks } from './borrow';
import type { Store } from './store';

const MOST_STRANDED_BYTES = 2 ** 20;
const MOST_UNSORTED_BYTES = 256 * 2 ** 20;

/**
 * Packs that the user's repository has let go of take space for the store alone. And looking at a changeset stores each state that
 * it sees, of which no log names most.
 */
export async function isWasteful(store: Store): Promise<boolean> {
  const packDir = join(store.objectsDir, 'pack');
  const unsharedBytes = (pattern: RegExp): number =>
    readdirSync(packDir).reduce((bytes, name) => {
      const stats = pattern.test(name) ? statIfPresent(join(packDir, name)) : undefined;
      return bytes + (stats?.nlink === 1 ? stats.size : 0);
    }, 0);
  if (unsharedBytes(/^pack-/) > MOST_STRANDED_BYTES) return true;
  const looseKibibytes = Number(/(\d+) kilobytes/.exec(await gitText(['count-objects'], store.git))?.[1]);
  return looseKibibytes * 1024 + unsharedBytes(/^(small|merged)-/) > MOST_UNSORTED_BYTES;
}

/** Gathers what is still needed into the repository's live packs and packs of the store's own, and then removes the rest. */
export class Compaction {
  private readonly packDir: string;
  private readonly kept = new Set<string>();
  private readonly gathered = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly repository: Repository | undefined,
  ) {
    this.packDir = join(store.objectsDir, 'pack');
  }

  /** Others may use the store meanwhile. Git fails unless every root is whole. */
  async gather(roots: Set<string>): Promise<void> {
    const { store, repository, packDir, kept } = this;
    const fresh = [...roots].filter((root) => root !== store.empty && !this.gathered.has(root));
    if (fresh.length === 0) return;
    await store.save();
    if (repository?.format === store.format) for (const pack of await linkPacks(store, repository)) kept.add(pack);
    const args = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--threads=1', '--window-memory=64m'];
    const keep = [...kept].map((pack) => `--keep-pack=${pack}.pack`);
    kept.add(`own-${await gitText([...args, ...keep, join(packDir, 'own')], { ...store.git, input: `${fresh.join('\n')}\n` })}`);
    await syncFolder(packDir);
    for (const root of fresh) this.gathered.add(root);
  }

  /** Nothing else may use the store from the last `gather` on. */
  async removeTheRest(): Promise<void> {
    const { store, packDir, kept } = this;
    await store.save();
    await store.forget();
    // An index goes before its pack, so that git never sees half of one.
    for (const name of readdirSync(packDir).sort()) if (!kept.has(name.replace(/\.\w+$/, ''))) rmSync(join(packDir, name), { force: true });
    for (const name of readdirSync(store.objectsDir))
      if (name !== 'pack') await rm(join(store.objectsDir, name), { recursive: true, force: true });
  }
}
