import { readdirSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Repository } from '../git/repository';
import { gitText } from '../git/run';
import { syncFolder } from '../system/files';
import { linkPacks, packsIn } from './borrow';
import type { Store } from './store';

/** The bytes of packs that the user's repository has let go of, and that now take space for the store alone. */
export function strandedBytes(store: Store, ownPack: string | undefined): number {
  const stats = packsIn(store.objectsDir)
    .filter((pack) => pack !== ownPack)
    .map((pack) => statSync(join(store.objectsDir, 'pack', `${pack}.pack`)));
  return stats.reduce((bytes, { nlink, size }) => bytes + (nlink === 1 ? size : 0), 0);
}

/**
 * Keeps what `roots` reach, in the repository's live packs and one pack of the store's own, and removes the rest.
 * Nothing else may use the store meanwhile. Returns the name of that pack.
 */
export function compact(store: Store, roots: Set<string>, repository: Repository | undefined): Promise<string> {
  return store.repacking(() => repack(store, roots, repository));
}

async function repack(store: Store, roots: Set<string>, repository: Repository | undefined): Promise<string> {
  await store.save();
  const packDir = join(store.objectsDir, 'pack');
  const shared = repository?.format === store.format && roots.size > 0 ? await linkPacks(store, repository) : [];
  const args = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--threads=1', '--window-memory=64m'];
  const keep = shared.map((pack) => `--keep-pack=${pack}.pack`);
  const input = [...roots]
    .filter((root) => root !== store.empty)
    .map((root) => `${root}\n`)
    .join('');
  // Git fails here, before anything is removed, unless every root is whole.
  const own = `pack-${await gitText([...args, ...keep, join(packDir, 'pack')], { ...store.git, input })}`;
  await syncFolder(packDir);

  store.forget();
  const kept = new Set([...shared, own]);
  // An index goes before its pack, so that git never sees half of one.
  for (const name of readdirSync(packDir).sort()) if (!kept.has(name.replace(/\.\w+$/, ''))) rmSync(join(packDir, name), { force: true });
  for (const name of readdirSync(store.objectsDir))
    if (name !== 'pack') await rm(join(store.objectsDir, name), { recursive: true, force: true });
  return own;
}
