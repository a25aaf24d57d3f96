import { renameSync } from 'node:fs';
import { relative } from 'node:path';
import { OffshootError, type Conflict } from '../../protocol/errors';
import { isAbsent, isReachable, randomId, statIfPresent } from '../../system/files';
import { appendLines, type PendingLine } from '../../system/jsonl';
import { allFinished, inParallel, paced } from '../../system/pace';
import { nameSome, onDisk } from '../../system/paths';
import type { Change } from '../diff';
import type { Store } from '../store';
import { finish, syncFolders } from './endings';
import { temporary, writeJournal, type Journal } from './journal';
import { makeFolderIfFree, makeWay, moveIfFree, removeEmptyFolders, statAt } from './places';
import { contentAt, holds, plan, type Step } from './plan';
import { ensureSettled, settleFailed, tidyUp } from './settle';
import { writeEntry } from './write';

export interface Apply {
  store: Store;
  root: string;
  changes: Change[];
  /** Without this a failure leaves it half done, which suits only a tree that nobody has yet. */
  journal?: {
    folder: string;
    /** The log lines that record it, given the steps that it will take. They are written if and only if it happens. */
    record(steps: Step[]): PendingLine[] | Promise<PendingLine[]>;
  };
  /** The permissions for a file that is new at its path. */
  permissionsOf?(path: string): number | undefined;
  signal?: AbortSignal;
}

function conflictError(root: string, conflicts: Conflict[]): OffshootError {
  const names = nameSome(conflicts.map(({ path, why }) => `${path} (${why === 'blocked' ? 'something else is in its way' : why})`));
  return new OffshootError('PATCH_CONFLICT', `Nothing was written, because these changed in ${root}: ${names}.`, { conflicts });
}

function permissionsFor({ path, stats, executable }: Step, { permissionsOf }: Apply): number | undefined {
  const mode = stats ? stats.mode & 0o7777 : permissionsOf?.(path);
  if (mode === undefined || executable === undefined) return mode;
  return executable ? mode | 0o100 | ((mode & 0o044) >> 2) : mode & ~0o111;
}

function writeNew(journal: Journal, request: Apply): Promise<void> {
  return inParallel([...journal.steps.entries()], 16, async ([row, step]) => {
    request.signal?.throwIfAborted();
    const options = { permissions: permissionsFor(step, request), owner: step.stats, durable: request.journal !== undefined };
    if (step.to) await writeEntry(request.store, step.to, temporary(journal, row, 'new'), options);
  });
}

async function swap(journal: Journal): Promise<void> {
  const { root, format, steps, oldFolders, newFolders } = journal;
  const refuse = (path: string, why: Conflict['why']): never => {
    throw conflictError(root, [{ path, why }]);
  };
  const take = ([row, { path, old, to }]: [number, Step]): void => {
    const place = onDisk(root, path);
    if (old) {
      if (!isReachable(root, path)) refuse(path, 'deleted');
      if (statIfPresent(place)?.isDirectory()) refuse(path, 'edited');
      try {
        renameSync(place, temporary(journal, row, 'old'));
      } catch (error) {
        throw isAbsent(error) ? refuse(path, 'deleted') : error;
      }
    } else if (!makeWay(root, path) || (statIfPresent(place)?.isDirectory() && !removeEmptyFolders(root, path))) refuse(path, 'blocked');
    if (to && !moveIfFree(temporary(journal, row, 'new'), place)) refuse(path, 'created');
  };
  const rows = [...steps.entries()];
  const [removals, writes] = [rows.filter(([, { to }]) => !to), rows.filter(([, { to }]) => to)];
  // Removals go first, since one may free the place of a folder or a file.
  await paced(removals, take);
  await paced(oldFolders, ([folder]) => statAt(root, folder) && !removeEmptyFolders(root, folder) && refuse(folder, 'blocked'));
  if (oldFolders.length > 0) await paced(newFolders, (folder) => makeFolderIfFree(root, folder));
  await paced(writes, take);
  // A save that came between the check and the swap is in the displaced file.
  await paced(rows, async ([row, { path, old }]) => {
    if (old && !holds(await contentAt(temporary(journal, row, 'old'), format), old)) refuse(path, 'edited');
  });
}

/** Changes a folder from one snapshot to another, all or nothing. Refuses with PATCH_CONFLICT unless every path holds its `from` side. */
export async function apply(request: Apply): Promise<void> {
  const { store, root } = request;
  await ensureSettled(root);
  const { conflicts, ...planned } = await plan(root, store.format, request.changes);
  if (conflicts.length > 0) throw conflictError(root, conflicts);
  const journal: Journal = { ...planned, id: randomId(), root, format: store.format, store: '', lines: [] };
  if (!request.journal)
    return writeNew(journal, request)
      .then(() => swap(journal))
      .then(() => finish(journal));

  const { folder, record } = request.journal;
  const lines = await record(journal.steps);
  journal.store = relative(folder, store.path);
  journal.lines = lines.map(({ file, line }) => ({ file: relative(folder, file), line }));
  const announce = (): void => lines.forEach((line) => line.written());
  const journalSynced = writeJournal(folder, journal);
  try {
    await allFinished([journalSynced, store.sync(), writeNew(journal, request)]);
    await swap(journal);
    await syncFolders(journal);
    appendLines(lines);
  } catch (error) {
    if (await settleFailed(folder, journal, announce)) return;
    throw error;
  }
  announce();
  await tidyUp(folder, journal);
}
