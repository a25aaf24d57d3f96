import type { FolderState } from '../snapshots/capture/state';
import { diff } from '../snapshots/diff';
import { kindOf, MTIME, SIZE, StampTable, type Stamp } from '../snapshots/disk/stamps';
import { isUnknown, type Snapshot } from '../snapshots/snapshot';
import { log } from '../system/log';
import { paced } from '../system/pace';
import { childPath } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { isCacheName } from '../trees/well-known';

/** The checkout at one moment of a run in a tree. */
export interface Outside extends Snapshot {
  stamps?: FolderState;
}

/** The run does not depend on it, so a failure is only logged. */
export async function lookOutside(open: OpenThread): Promise<Outside | undefined> {
  if (!open.thread.place) return undefined;
  try {
    return { ...(await open.captureCheckout()), stamps: open.checkout.folder.state };
  } catch (error) {
    log(`Could not look at ${open.checkout.root}`, error);
    return undefined;
  }
}

const describeFile = (stamp?: Stamp): string => (stamp && kindOf(stamp) !== 'folder' ? `${stamp[SIZE]} ${stamp[MTIME]}` : '');

/** The files whose stamps differ. A folder in which nothing happened has the very same state, and is passed over. */
async function restamped(before?: FolderState, after?: FolderState): Promise<string[]> {
  const paths: string[] = [];
  const pending = [{ folder: '', before, after }];
  await paced(pending, ({ folder, before, after }) => {
    if (!before || !after || before === after) return;
    const [old, present] = [new StampTable(before), new StampTable(after)];
    for (const name of present.union(old)) {
      const path = childPath(folder, name);
      if (describeFile(old.get(name)) !== describeFile(present.get(name)) && !isCacheName(name)) paths.push(path);
      if (after.below.has(name)) pending.push({ folder: path, before: before.below.get(name), after: after.below.get(name) });
    }
  });
  return paths;
}

/** Ignored files such as `.env` count too, since no snapshot could bring them back. What lies in an ignored folder is not seen. */
export async function changedOutside({ store }: OpenThread, before?: Outside, after?: Outside): Promise<string[]> {
  if (!before || !after) return [];
  const changed = new Set((await diff(store, before.id, after.id)).map(({ path }) => path));
  for (const path of await restamped(before.stamps, after.stamps)) {
    if (!changed.has(path) && ((await isUnknown(store, before, path)) || (await isUnknown(store, after, path)))) changed.add(path);
  }
  return [...changed].sort();
}
