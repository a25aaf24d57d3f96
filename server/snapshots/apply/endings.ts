import { renameSync, unlinkSync } from 'node:fs';
import { statIfPresent, syncFolder } from '../../system/files';
import { log } from '../../system/log';
import { inParallel, paced } from '../../system/pace';
import { ancestorsOf, baseName, childPath, onDisk, parentPath } from '../../system/paths';
import { folded } from '../capture/spellings';
import { temporary, type Journal } from './journal';
import { makeFolderIfFree, makeWay, moveIfFree, removeIfEmpty, removeIfPresent, statAt } from './places';
import { contentAt, holds, type Step } from './plan';

// The two ways in which an apply ends. Either can be cut short at any point, and run again.

/** Leaves room for the suffix within the longest name that file systems take. */
const KEPT_NAME_LENGTH = 50;

export async function syncFolders({ root, steps, newFolders }: Journal): Promise<void> {
  const folders = new Set([...steps.flatMap(({ path, near }) => [parentPath(path), near]), ...newFolders.map(parentPath)]);
  await inParallel([...folders], 16, async (folder) => statAt(root, folder)?.isDirectory() && syncFolder(onDisk(root, folder)));
}

/** A displaced file is removed only if the store, or its own path, has its bytes. Otherwise it stays, under a name that shows. */
async function discardOld(journal: Journal, row: number, step: Step): Promise<void> {
  const { id, root, format } = journal;
  const old = temporary(journal, row, 'old');
  const content = await contentAt(old, format);
  if (content === undefined) return;
  if (holds(content, step.old)) return unlinkSync(old);
  const present = statAt(root, step.path) && (await contentAt(onDisk(root, step.path), format));
  if (content && content.id === present?.id) return unlinkSync(old);
  const kept = childPath(step.near, `${[...baseName(step.path)].slice(0, KEPT_NAME_LENGTH).join('')}.offshoot-kept-${id}-${row}`);
  renameSync(old, onDisk(root, kept));
  log(`${step.path} changed while it was being replaced in ${root}. That version is kept as ${kept}.`);
}

export async function finish(journal: Journal): Promise<void> {
  await paced(journal.steps.entries(), ([row, step]) => step.old && discardOld(journal, row, step));
  const emptied = new Set(journal.steps.flatMap(({ path, to }) => (to ? [] : ancestorsOf(path))));
  await paced([...emptied].sort().reverse(), (folder) => removeIfEmpty(journal.root, folder));
}

/** Removes the new content, whether it is in place or still waits. */
async function removeNew(journal: Journal): Promise<void> {
  const { root, format, steps } = journal;
  const isDisplaced = (row: number): boolean => statIfPresent(temporary(journal, row, 'old')) !== undefined;
  // Where case does not tell names apart, the new name of a renamed file finds the old one until that is displaced.
  const oldNames = new Map(steps.flatMap(({ path, to }, row) => (to ? [] : [[folded(path), row] as const])));
  await paced(steps.entries(), async ([row, { path, old, to }]) => {
    if (!to) return;
    const [present, waiting] = [statAt(root, path), statIfPresent(temporary(journal, row, 'new'))];
    const replaced = old ? row : oldNames.get(folded(path));
    const mayBeOurs = present && (replaced === undefined || isDisplaced(replaced)) && (!waiting?.isFile() || waiting.ino === present.ino);
    if (mayBeOurs && holds(await contentAt(onDisk(root, path), format, present), to)) unlinkSync(onDisk(root, path));
    removeIfPresent(temporary(journal, row, 'new'));
  });
}

/** Puts back what was there. Content that matches neither side is somebody's newer work, and stays. */
export async function rollBack(journal: Journal): Promise<void> {
  const { root, steps, newFolders, oldFolders } = journal;
  await removeNew(journal);
  await paced(newFolders.toReversed(), (folder) => removeIfEmpty(root, folder));
  await paced(oldFolders, ([folder, mode]) => makeFolderIfFree(root, folder, mode));
  await paced(steps.entries(), async ([row, step]) => {
    const old = temporary(journal, row, 'old');
    if (statIfPresent(old) && !(makeWay(root, step.path) && moveIfFree(old, onDisk(root, step.path)))) await discardOld(journal, row, step);
  });
}
