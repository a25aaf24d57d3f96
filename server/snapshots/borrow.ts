import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Repository } from '../git/repository';
import { git } from '../git/run';
import { hasCode, ifPresent, syncFolder } from '../system/files';
import { log } from '../system/log';
import { inParallel, paced } from '../system/pace';
import { loosePath, placeLoose } from './disk/loose';
import type { Store } from './store';

/** False when the link cannot be made, as across file systems. */
function link(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    return hasCode(error, 'EEXIST');
  }
}

/** The names, without their endings, of a repository's ordinary packs. Those that a store makes itself have other names. */
function packsIn(objectsDir: string): string[] {
  const names = ifPresent(() => readdirSync(join(objectsDir, 'pack'))) ?? [];
  return names.filter((name) => /^pack-\w+\.idx$/.test(name)).map((name) => name.slice(0, -'.idx'.length));
}

/** Hard-links the repository's packs. They cost no disk while it keeps them, and outlive its `gc`. Returns their names. */
export async function linkPacks(store: Store, repository: Pick<Repository, 'commonDir'>): Promise<string[]> {
  const source = join(repository.commonDir, 'objects');
  const linked = packsIn(source).filter((pack) => {
    const [from, to] = [join(source, 'pack', pack), join(store.objectsDir, 'pack', pack)];
    if (existsSync(`${to}.idx`)) return true;
    if (!link(`${from}.pack`, `${to}.pack`)) return false;
    if (link(`${from}.idx`, `${to}.idx`)) return true;
    rmSync(`${to}.pack`, { force: true });
    return false;
  });
  await syncFolder(join(store.objectsDir, 'pack'));
  return linked;
}

/** Gets objects of the user's repository into the store, and returns the sizes of those that it now has. */
export async function borrowObjects(store: Store, repository: Repository, ids: string[]): Promise<Map<string, number>> {
  const source = join(repository.commonDir, 'objects');
  const sizes = new Map<string, number>();
  const stillMissing = async (wanted: string[]): Promise<string[]> => {
    for (const [id, size] of await store.sizes(wanted)) sizes.set(id, size);
    return wanted.filter((id) => !sizes.has(id));
  };

  await linkPacks(store, repository);
  const unpacked = await stillMissing(ids);
  await paced(unpacked, (id) => {
    try {
      placeLoose(store.objectsDir, id, (path) => linkSync(loosePath(source, id), path));
      store.wroteLoose(id);
    } catch {
      // packed below instead
    }
  });
  const unlinked = await stillMissing(unpacked);
  if (unlinked.length === 0) return sizes;
  try {
    const env = { ...store.git.env, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(source) };
    await git(['pack-objects', '--quiet', '--window=0', join(store.objectsDir, 'pack/own')], {
      ...store.git,
      env,
      input: `${unlinked.join('\n')}\n`,
    });
    await stillMissing(unlinked);
  } catch (error) {
    log(`Could not copy objects from ${source}, so the files will be hashed`, error);
  }
  return sizes;
}

/** Gives a store every object of another in the same home. */
export async function linkStore(store: Store, source: Store): Promise<void> {
  const names = readdirSync(source.objectsDir, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /^(\w\w|pack)[\\/](?!tmp)/.test(name),
  );
  // A pack goes before its index.
  await paced(names.sort().reverse(), (name) => {
    const [from, to] = [join(source.objectsDir, name), join(store.objectsDir, name)];
    mkdirSync(dirname(to), { recursive: true });
    if (!link(from, to)) copyFileSync(from, to);
  });
  await inParallel([...new Set(names.map(dirname))], 16, (folder) => syncFolder(join(store.objectsDir, folder)));
}
