import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { INDEX_STAT_FIELDS } from '../git/index-file';
import { PLAIN_INDEX, readIndex, type LoadedIndex } from '../git/read-index';
import { inRepository } from '../git/repository';
import { git } from '../git/run';
import { writeEntry } from '../snapshots/apply/write';
import { allFolders, type FolderState } from '../snapshots/capture/state';
import type { CopiedFolder, FolderToCopy } from '../snapshots/disk/copy';
import { onWorkers, type Effort } from '../snapshots/disk/pool';
import { CTIME, MTIME, namesOf, SIZE, STAMP, stampsByName, kindOf } from '../snapshots/disk/stamps';
import { FOLDER, SUBMODULE } from '../snapshots/listing';
import type { Store } from '../snapshots/store';
import { ifPresent } from '../system/files';
import { allFinished, paced } from '../system/pace';
import { ancestorsOf, baseName, childPath, onDisk, parentPath } from '../system/paths';
import type { Tree } from './tree';

type Planned = FolderToCopy & { files: string | undefined };

/** Each folder's files that the snapshot holds. */
async function filesToCopy(store: Store, state: FolderState): Promise<Planned[]> {
  const folders: Planned[] = [];
  await paced(allFolders(state), async ([path, folder]) => {
    if (!folder.files) return;
    const listing = await store.listing(folder.files);
    const rows = [...stampsByName(folder)].filter(([name, stamp]) => (listing.get(name)?.mode ?? FOLDER) !== FOLDER && kindOf(stamp) !== 'folder');
    const stamps = new Float64Array(rows.length * STAMP);
    rows.forEach(([, stamp], row) => stamps.set(stamp, row * STAMP));
    folders.push({ path, names: rows.map(([name]) => name).join('/'), stamps, files: folder.files });
  });
  return folders;
}

/** Gives the copies' stat data to the entries that git would call clean, so that its first `status` need not hash them. */
async function restampIndex(tree: Tree, { index, writtenMs }: LoadedIndex, folders: Planned[], copies: CopiedFolder[]): Promise<void> {
  const { store } = tree.checkout.project;
  const places = new Map(folders.map((folder, at) => [folder.path, { folder, copy: copies[at], rows: new Map(namesOf(folder).map((name, row) => [name, row])) }]));
  const unsure: (() => Promise<void>)[] = [];
  await paced(index.entries, (entry) => {
    if (index.mode(entry) === SUBMODULE) return ifPresent(() => mkdirSync(onDisk(tree.place.root, entry.path), { recursive: true }));
    const name = baseName(entry.path);
    const { folder, copy, rows } = places.get(parentPath(entry.path)) ?? {};
    const row = rows?.get(name);
    if (!folder || !copy || row === undefined) return;
    const at = (field: number): number => folder.stamps[row * STAMP + field] ?? NaN;
    const fields = copy.indexStats.subarray(row * INDEX_STAT_FIELDS, (row + 1) * INDEX_STAT_FIELDS);
    if (index.isPlain(entry) && index.matches(entry, { size: at(SIZE), mtimeMs: at(MTIME), ctimeMs: at(CTIME) }, writtenMs)) return index.setStat(entry, fields);
    return unsure.push(async () => index.setStat(entry, (await store.listing(folder.files)).get(name)?.id === index.id(entry) ? fields : undefined));
  });
  await paced(unsure, (settle) => settle());
}

/** Makes the waiting index hold a commit's files, keeping the stat data of those that stay the same. */
export async function resetWaitingIndex(tree: Tree, commit: string): Promise<void> {
  const { repository } = tree.checkout;
  if (repository) await git([...PLAIN_INDEX, 'read-tree', '--reset', '-i', commit], inRepository(repository, { GIT_INDEX_FILE: tree.place.waitingIndex }));
}

export function copyOuterIgnoreFiles({ checkout: { repository }, place }: Tree): void {
  if (!repository || !place.layout.prefix) return;
  for (const folder of ['', ...ancestorsOf(place.layout.prefix)]) {
    ifPresent(() => copyFileSync(join(repository.top, folder, '.gitignore'), join(place.top, folder, '.gitignore')));
  }
}

/**
 * Copies the checkout as `state` saw it into an empty tree. Files are copied, which is quicker than reading the store,
 * but one that has changed since comes from the store. For a worktree it also writes the waiting index, for `commit`.
 */
export async function fill(tree: Tree, state: FolderState, commit: string | null, effort: Effort): Promise<void> {
  const { checkout, place } = tree;
  const { store } = checkout.project;
  const folders = await filesToCopy(store, state);
  effort.progress?.('Copying files');
  const [copies, loaded] = await allFinished([
    onWorkers('copyFolders', folders, { from: checkout.root, to: place.root }, (folder) => 40 + folder.stamps.length * 4, effort),
    place.git && checkout.repository && readIndex(checkout.repository, place.container),
  ]);
  await paced(folders.entries(), ([at, { path, files }]) =>
    paced(copies[at]?.missed ?? [], async (name) => {
      const entry = (await store.listing(files)).get(name);
      if (entry) await writeEntry(store, entry, onDisk(place.root, childPath(path, name)));
    }),
  );
  if (!place.git || !commit) return;
  if (loaded) {
    await restampIndex(tree, loaded, folders, copies);
    writeFileSync(place.waitingIndex, loaded.index.serialise());
  }
  if (!loaded || loaded.index.rootId !== (await checkout.committed?.rootOf(commit))) await resetWaitingIndex(tree, commit);
}
