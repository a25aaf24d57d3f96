import { renameSync, rmdirSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { OffshootError, type Conflict } from '../../protocol/errors';
import { isAbsent, randomId, statIfPresent } from '../../system/files';
import { appendAll, syncLog, type PendingLine } from '../../system/jsonl';
import { log } from '../../system/log';
import { allFinished, inParallel, paced } from '../../system/pace';
import { childPath, nameSome, onDisk } from '../../system/paths';
import type { Change } from '../diff';
import { readNames } from '../disk/stamps';
import type { Store } from '../store';
import { finish, journalPath, makeWay, moveIfFree, rollBack, syncFolders, temporary, writeJournal, type Journal } from './journal';
import { contentAt, holds, plan, type Step } from './plan';
import { writeEntry } from './write';

export interface Apply {
  store: Store;
  root: string;
  changes: Change[];
  /** Without this the apply is not crash-safe, which suits only a tree that nobody has yet. */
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

/** Removes a folder that holds only folders. It fails on anything else. */
function removeEmptyFolders(root: string, folder: string): void {
  for (const name of readNames(onDisk(root, folder))) removeEmptyFolders(root, childPath(folder, name));
  rmdirSync(onDisk(root, folder));
}

async function swap(journal: Journal): Promise<void> {
  const { root, format, steps } = journal;
  const refuse = (path: string, why: Conflict['why']): never => {
    throw conflictError(root, [{ path, why }]);
  };
  // Removals go first, since one may free the place of a folder or a file.
  const rows = [...steps.entries()].sort(([, a], [, b]) => Number(Boolean(a.to)) - Number(Boolean(b.to)));
  await paced(rows, ([row, { path, old, to }]) => {
    const place = onDisk(root, path);
    if (!makeWay(root, path)) refuse(path, 'blocked');
    try {
      if (old) renameSync(place, temporary(journal, row, 'old'));
      else if (statIfPresent(place)?.isDirectory()) removeEmptyFolders(root, path);
    } catch (error) {
      if (isAbsent(error)) refuse(path, old ? 'deleted' : 'blocked');
      throw error;
    }
    if (to && !moveIfFree(temporary(journal, row, 'new'), place)) refuse(path, 'created');
  });
  // A save that came between the check and the swap is in the displaced file.
  await paced(rows, async ([row, { path, old }]) => {
    if (old && !holds(await contentAt(temporary(journal, row, 'old'), format), old)) refuse(path, 'edited');
  });
}

/** Changes a folder from one snapshot to another, all or nothing. Refuses with PATCH_CONFLICT unless every path holds its `from` side. */
export async function apply(request: Apply): Promise<void> {
  const { store, root, signal } = request;
  const journals = request.journal?.folder;
  const { steps, conflicts, newFolders } = await plan(root, store.format, request.changes);
  if (conflicts.length > 0) throw conflictError(root, conflicts);
  const lines = (await request.journal?.record(steps)) ?? [];
  const journal: Journal = {
    id: randomId(), root, format: store.format, steps, newFolders,
    lines: lines.map(({ file, line }) => ({ file: relative(journals ?? root, file), line })),
  };
  const durable = journals !== undefined;
  const dropJournal = (): unknown => durable && rmSync(journalPath(journals, journal), { force: true });

  try {
    // The journal is written before the first temporary file, and all are synced together.
    await allFinished([
      durable && writeJournal(journals, journal),
      durable && store.sync(),
      inParallel([...steps.entries()], 16, async ([row, step]) => {
        signal?.throwIfAborted();
        const options = { permissions: permissionsFor(step, request), owner: step.stats, durable };
        if (step.to) await writeEntry(store, step.to, temporary(journal, row, 'new'), options);
      }),
    ]);
    await swap(journal);
    if (durable) await syncFolders(journal);
    appendAll(lines);
  } catch (error) {
    await rollBack(journal).then(dropJournal, (cause: unknown) => log(`Could not roll back ${root}; the next start will`, cause));
    throw error;
  }

  try {
    await allFinished([...new Set(lines.map(({ file }) => file))].map(syncLog));
    await finish(journal);
    dropJournal();
  } catch (error) {
    log(`Could not tidy up ${root}; the next start will`, error);
  }
}
