import { constants, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { TEMPORARY_NAME } from '../snapshots/apply/journal';
import { makeWay } from '../snapshots/apply/places';
import { writeEntry } from '../snapshots/apply/write';
import { allFolders, type FolderState } from '../snapshots/capture/state';
import type { CopiedFolder, FolderToCopy } from '../snapshots/disk/copy';
import { onWorkers, type Effort } from '../snapshots/disk/pool';
import { CTIME, isRacy, namesOf, STAMP, stampOf, StampTable, type Stamp, type Stamped } from '../snapshots/disk/stamps';
import { FOLDER } from '../snapshots/listing';
import type { Store } from '../snapshots/store';
import { ifPresent, statIfPresent } from '../system/files';
import { allFinished, paced } from '../system/pace';
import { ancestorsOf, childPath, onDisk } from '../system/paths';
import type { Tree } from './tree';
import { prepareIndex } from './waiting-index';

export type PlannedFolder = FolderToCopy & { files: string | undefined };

/** Each folder's names that the snapshot holds. */
async function plan(store: Store, state: FolderState): Promise<PlannedFolder[]> {
  const folders: PlannedFolder[] = [];
  await paced(allFolders(state), async ([path, folder]) => {
    const leftOut = new Map<string, undefined>();
    for (const [name, { mode }] of await store.listing(folder.omitted)) if (mode !== FOLDER) leftOut.set(name, undefined);
    const table = leftOut.size > 0 || /(^|\/)\.(git(\/|$)|offshoot-)/.test(folder.names) ? new StampTable(folder) : undefined;
    for (const name of table?.names ?? []) if (name === '.git' || TEMPORARY_NAME.test(name)) leftOut.set(name, undefined);
    const { names, stamps } = table?.with(leftOut).stamped ?? folder;
    folders.push({ path, names, stamps, files: folder.files });
  });
  return folders;
}

/** Writes from the store what could not be copied. Returns the stamps of the folder in the tree. */
async function complete(
  store: Store,
  root: string,
  { path, names, files }: PlannedFolder,
  { missed, stamps }: CopiedFolder,
): Promise<Stamped> {
  if (missed.length === 0) return { names, stamps };
  const written = new Map<string, Stamp | undefined>();
  await paced(missed, async (name) => {
    const [entry, file] = [(await store.listing(files)).get(name), onDisk(root, childPath(path, name))];
    if (entry) await writeEntry(store, entry, file);
    written.set(name, stampOf(file));
  });
  return new StampTable({ names, stamps }).with(written).stamped;
}

/** The `.gitignore` files that are themselves ignored. */
function* omittedIgnoreFiles(state: FolderState | undefined, folder = ''): Generator<string> {
  if (!state?.omitted) return;
  // Python's tools write their own, and refuse to make a virtual environment in a folder that holds something.
  if (state.omitsRules && !namesOf(state).includes('pyvenv.cfg')) yield childPath(folder, '.gitignore');
  for (const [name, inner] of state.below) if (inner.omitted) yield* omittedIgnoreFiles(inner, childPath(folder, name));
}

/** Brings the rules that no snapshot holds. A file that is in the tree stays, since the store has no copy of it. */
export function copyIgnoreFiles(tree: Tree): void {
  const { checkout, place } = tree;
  copyOuterIgnoreFiles(tree);
  for (const path of omittedIgnoreFiles(checkout.folder.state)) {
    const [from, to] = [onDisk(checkout.root, path), onDisk(place.root, path)];
    if (statIfPresent(from)?.isFile() && makeWay(place.root, path) && !statIfPresent(to))
      ifPresent(() => copyFileSync(from, to, constants.COPYFILE_EXCL));
  }
}

export function copyOuterIgnoreFiles({ checkout: { repository }, place }: Tree): void {
  if (!repository || !place.layout.prefix) return;
  for (const folder of ['', ...ancestorsOf(place.layout.prefix)]) {
    ifPresent(() => copyFileSync(join(repository.top, folder, '.gitignore'), join(place.top, folder, '.gitignore')));
  }
}

/**
 * Copies the checkout as `state` saw it into an empty tree, and returns what a capture of the tree would see. Copying files is
 * quicker than reading the store. For a worktree it also writes the waiting index, for `commit`.
 */
export async function fill(tree: Tree, state: FolderState, commit: string | null, effort: Effort): Promise<FolderState> {
  const { checkout, place } = tree;
  const { store } = checkout.project;
  const folders = await plan(store, state);
  effort.progress?.('Copying files');
  const [copies, writeIndex] = await allFinished([
    onWorkers('copyFolders', folders, { from: checkout.root, to: place.root }, ({ stamps }) => 40 + stamps.length * 4, effort),
    place.git && commit ? prepareIndex(tree, folders, commit) : undefined,
  ]);
  const stamped = new Map<string, Stamped>();
  await paced(folders.entries(), async ([row, folder]) =>
    stamped.set(folder.path, await complete(store, place.root, folder, copies[row] as CopiedFolder)),
  );
  await writeIndex?.(copies);

  // Nobody else has the tree yet, so only what was written just now could change again within its clock tick.
  const now = Date.now();
  const stateAt = (path: string, { below, files }: FolderState): FolderState => {
    const { names, stamps } = stamped.get(path) as Stamped;
    for (let at = CTIME; at < stamps.length; at += STAMP) if (isRacy(stamps[at] ?? 0, now)) stamps[at] = NaN;
    const inner = [...below].map(([name, folder]): [string, FolderState] => [name, stateAt(childPath(path, name), folder)]);
    return { names, stamps, files, omitted: undefined, below: inner.length > 0 ? new Map(inner) : below };
  };
  return stateAt('', state);
}
