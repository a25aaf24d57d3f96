import { writeFile } from 'node:fs/promises';
import { INDEX_STAT_FIELDS, type IndexEntry } from '../git/index-file';
import { PLAIN_INDEX, readIndex } from '../git/read-index';
import { inRepository } from '../git/repository';
import { git } from '../git/run';
import type { CopiedFolder } from '../snapshots/disk/copy';
import { kindOf, StampTable, statOf } from '../snapshots/disk/stamps';
import { paced } from '../system/pace';
import { baseName, parentPath } from '../system/paths';
import type { PlannedFolder } from './fill';
import type { Tree } from './tree';

/** Makes the waiting index hold a commit's files, keeping the stat data of those that stay the same. */
export async function resetWaitingIndex(tree: Tree, commit: string): Promise<void> {
  const { repository } = tree.checkout;
  if (repository)
    await git(
      [...PLAIN_INDEX, 'read-tree', '--reset', '-i', commit],
      inRepository(repository, { GIT_INDEX_FILE: tree.place.waitingIndex }),
    );
}

/**
 * A new worktree's index is the user's, with the copies' stat data wherever git would call the file clean, so that its first
 * `status` need not hash them. This part runs while the files are copied; the function that it returns, afterwards.
 */
export async function prepareIndex(
  tree: Tree,
  folders: PlannedFolder[],
  commit: string,
): Promise<(copies: CopiedFolder[]) => Promise<void>> {
  const { repository, committed, project } = tree.checkout;
  const [loaded, rootId] = await Promise.all([repository && readIndex(repository, tree.place.container), committed?.rootOf(commit)]);
  if (!loaded) return () => resetWaitingIndex(tree, commit);
  const { index, writtenMs } = loaded;
  const places = new Map(folders.map((folder, at) => [folder.path, { at, files: folder.files, table: new StampTable(folder) }]));
  const clean: { entry: IndexEntry; at: number; row: number }[] = [];

  await paced(index.entries, (entry) => {
    const place = places.get(parentPath(entry.path));
    const row = place?.table.rowOf(baseName(entry.path)) ?? -1;
    const stamp = row < 0 ? undefined : place?.table.at(row);
    if (!place || !stamp || kindOf(stamp) === 'folder') return undefined;
    if (index.isPlain(entry) && index.matches(entry, statOf(stamp), writtenMs)) return clean.push({ entry, at: place.at, row });
    return project.store.listing(place.files).then((listing) => {
      if (listing.get(baseName(entry.path))?.id === index.id(entry)) clean.push({ entry, at: place.at, row });
      else index.setStat(entry);
    });
  });

  return async (copies) => {
    for (const { entry, at, row } of clean) index.setStat(entry, copies[at]?.indexStats, row * INDEX_STAT_FIELDS);
    await writeFile(tree.place.waitingIndex, index.serialise());
    if (index.rootId !== rootId) await resetWaitingIndex(tree, commit);
  };
}
