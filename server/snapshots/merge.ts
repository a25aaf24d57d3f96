import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runGit } from '../git/run';
import type { MergeConflict } from '../protocol/changesets';
import { inParallel } from '../system/pace';
import { ancestorsOf } from '../system/paths';
import { isBinary, readText } from './describe';
import type { Change } from './diff';
import { FOLDER, LINK, sameEntry, type Entry } from './listing';
import type { Store } from './store';

export const CONFLICT_MARKER = /^(<{7} thread|>{7} checkout)\r?$/m;

export interface Merged {
  /** From `ours`. */
  changes: Change[];
  conflicts: Pick<MergeConflict, 'path' | 'why'>[];
}

/** Three-way, by `git merge-file`. The content holds conflict markers unless it is clean. */
export async function mergeContents(
  store: Store,
  ours: Buffer,
  base: Buffer,
  theirs: Buffer,
): Promise<{ content: Buffer; clean: boolean }> {
  const folder = await mkdtemp(join(store.objectsDir, 'tmp_merge_'));
  try {
    const files = Object.entries({ ours, base, theirs });
    await Promise.all(files.map(([name, content]) => writeFile(join(folder, name), content)));
    const args = ['merge-file', '--stdout', '-L', 'thread', '-L', 'base', '-L', 'checkout', ...files.map(([name]) => join(folder, name))];
    const { stdout, status } = await runGit(args, { ...store.git, accept: (conflicts) => conflicts < 128 });
    return { content: stdout, clean: status === 0 };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function mergeEntries(
  store: Store,
  ours: Entry,
  base: Entry | undefined,
  theirs: Entry,
): Promise<{ to: Entry; why?: MergeConflict['why'] }> {
  if (ours.mode === LINK || theirs.mode === LINK) return { to: ours, why: 'binary' };
  const mode = ours.mode === base?.mode ? theirs.mode : ours.mode;
  if (ours.id === theirs.id || theirs.id === base?.id) return { to: { mode, id: ours.id } };
  if (ours.id === base?.id) return { to: { mode, id: theirs.id } };
  const [a, b, c] = await Promise.all([ours.id, base?.id, theirs.id].map((id) => readText(store, id)));
  if (!a || !b || !c || [a, b, c].some(isBinary)) return { to: ours, why: 'binary' };
  const { content, clean } = await mergeContents(store, a, b, c);
  return { to: { mode, id: store.putBlob(content) }, why: clean ? undefined : 'text' };
}

/** Brings `incoming` changes into the snapshot `ours`. What cannot be merged stays as ours, and is a conflict. */
export async function merge(store: Store, ours: string, own: Change[], incoming: Change[]): Promise<Merged> {
  const merged: Merged = { changes: [], conflicts: [] };
  const ownFiles = new Set(own.filter(({ to }) => to).map(({ path }) => path));
  const ownFolders = new Set([...ownFiles].flatMap(ancestorsOf));
  await inParallel(incoming, 4, async ({ path, from: base, to: theirs }) => {
    const found = await store.find(ours, path);
    const mine = found && !found.above && found.mode !== FOLDER ? found : undefined;
    const conflict = (why: MergeConflict['why']): unknown => merged.conflicts.push({ path, why });
    if (theirs && (ownFolders.has(path) || ancestorsOf(path).some((folder) => ownFiles.has(folder)))) return conflict('blocked');
    if (sameEntry(mine, theirs)) return;
    if (sameEntry(mine, base)) return merged.changes.push({ path, from: mine, to: theirs });
    if (!mine || !theirs) return conflict('deleted');
    const { to, why } = await mergeEntries(store, mine, base, theirs);
    if (why) conflict(why);
    return sameEntry(mine, to) || merged.changes.push({ path, from: mine, to });
  });
  await store.save();
  return merged;
}
