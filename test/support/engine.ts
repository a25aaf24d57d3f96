import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findRepository } from '../../server/git/repository';
import { DEFAULT_LIMITS } from '../../server/protocol/projects';
import { Folder } from '../../server/snapshots/folder';
import { Store } from '../../server/snapshots/store';
import { Watcher } from '../../server/snapshots/watch/watcher';
import { nestedRepository, rulesOf } from '../../server/trees/checkout';

/** The snapshot engine on a repository, in this process. `data` is a folder for its store. */
export async function engine(root: string, data: string) {
  const repository = (await findRepository(root))!;
  const store = await Store.open(join(data, 'store'), repository.format);
  const watcher = new Watcher(join(data, 'cookies'));
  const folders: Folder[] = [];
  onTestFinished(async () => {
    for (const folder of folders) await folder.release();
    await store.sync();
    store.rest();
    await watcher.close();
  });
  /** One with no memory of the files. */
  const open = (watched: boolean) => {
    const folder = new Folder({
      root,
      store,
      watcher: watched ? watcher : undefined,
      cacheFile: join(data, 'never-saved', 'stamps'),
      limits: () => DEFAULT_LIMITS,
      rules: () => rulesOf(repository),
      nestedRules: (path, hasGit) => (hasGit ? nestedRepository(join(root, path)).then((nested) => nested && rulesOf(nested)) : undefined),
    });
    folders.push(folder);
    return folder;
  };
  return { store, open };
}
