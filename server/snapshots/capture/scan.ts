import { childPath } from '../../system/paths';
import { onWorkers, type Effort } from '../disk/pool';
import { sameStamps, StampTable, type Stamped } from '../disk/stamps';
import { allFolders, type FolderState, type Suspects } from './state';

/** Lists and stamps folders. `known` gives what was last seen of each, to size the batches. */
export function listFolders(
  root: string,
  paths: string[],
  known: (path: string) => Stamped | undefined,
  effort: Effort,
): Promise<(Stamped | null)[]> {
  return onWorkers('stampFolders', paths, { root }, (path) => 20 + (known(path)?.stamps.length ?? 80), effort);
}

/** Finds by `lstat` alone what a watcher would have reported. */
export async function scan(root: string, state: FolderState, suspects: Suspects, effort: Effort): Promise<void> {
  const folders = new Map(allFolders(state));
  const listed = await listFolders(root, [...folders.keys()], (path) => folders.get(path), effort);
  [...folders].forEach(([path, known], row) => {
    const now = listed[row];
    if (!now) suspects.at(path).changed = true;
    if (!now || (now.names === known.names && sameStamps(now.stamps, known.stamps))) return;
    const [before, after] = [new StampTable(known), new StampTable(now)];
    for (const name of after.union(before)) {
      if (!sameStamps(before.get(name), after.get(name))) suspects.at(childPath(path, name)).changed = true;
    }
  });
}
