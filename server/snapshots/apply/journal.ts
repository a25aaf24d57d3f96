import { linkSync, mkdirSync, openSync, readdirSync, renameSync, rmdirSync, rmSync, unlinkSync, writeFileSync, closeSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ObjectFormat } from '../../git/repository';
import { hasCode, ifPresent, readTextIfPresent, statIfPresent, syncAndClose, syncFolder } from '../../system/files';
import { appendLine, readLines, syncLog } from '../../system/jsonl';
import { log } from '../../system/log';
import { allFinished, inParallel, paced } from '../../system/pace';
import { ancestorsOf, baseName, childPath, onDisk, parentPath } from '../../system/paths';
import { contentAt, holds, type Step } from './plan';

/** Everything needed to finish or take back one `apply`, written before its first change. */
export interface Journal {
  id: string;
  root: string;
  format: ObjectFormat;
  steps: Step[];
  newFolders: string[];
  /** The apply has happened once the first of these lines is in its log. Logs are named relative to the journal's folder. */
  lines: { file: string; line: string }[];
}

export const TEMPORARY_NAME = /^\.offshoot-[0-9a-f]{8}-\d+\.(new|old)$/;

export function temporary({ id, root, steps }: Journal, row: number, side: 'new' | 'old'): string | Buffer {
  return onDisk(root, childPath(steps[row]?.near ?? '', `.offshoot-${id}-${row}.${side}`));
}

export function journalPath(folder: string, { id }: Journal): string {
  return join(folder, `${id}.json`);
}

export async function writeJournal(folder: string, journal: Journal): Promise<void> {
  const descriptor = openSync(journalPath(folder, journal), 'wx', 0o600);
  try {
    writeFileSync(descriptor, `${JSON.stringify(journal)}\n`);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  await allFinished([syncAndClose(descriptor), syncFolder(folder)]);
}

/** Moves a file into place unless something is there. A plain rename would overwrite a save that came just before. */
export function moveIfFree(from: string | Buffer, to: string | Buffer): boolean {
  try {
    if (statIfPresent(from)?.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
    else linkSync(from, to);
    unlinkSync(from);
  } catch (error) {
    if (hasCode(error, 'EEXIST') || statIfPresent(to)) return false;
    if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR')) throw error;
    renameSync(from, to); // this file system has no hard links
  }
  return true;
}

function removeIfEmpty(folder: string | Buffer): void {
  try {
    rmdirSync(folder);
  } catch {
    // it holds something, or is gone
  }
}

/** Makes the folders above a path, never through a link. False when something else is in the way. */
export function makeWay(root: string, path: string): boolean {
  return ancestorsOf(path).every((folder) => {
    const stats = statIfPresent(onDisk(root, folder));
    if (!stats) mkdirSync(onDisk(root, folder));
    return !stats || stats.isDirectory();
  });
}

export async function syncFolders({ root, steps, newFolders }: Journal): Promise<void> {
  const folders = new Set([...steps.flatMap(({ path, near }) => [parentPath(path), near]), ...newFolders.map(parentPath)]);
  await inParallel([...folders], 16, (folder) => syncFolder(onDisk(root, folder)));
}

/** A displaced file that cannot go back is removed only if the store has its bytes. Otherwise it stays, under a name that shows. */
async function discardOld(journal: Journal, row: number, step: Step): Promise<void> {
  const old = temporary(journal, row, 'old');
  const content = await contentAt(old, journal.format);
  if (content === undefined) return;
  if (holds(content, step.old)) return unlinkSync(old);
  const kept = childPath(step.near, `${baseName(step.path)}.offshoot-kept-${journal.id}-${row}`);
  renameSync(old, onDisk(journal.root, kept));
  log(`${step.path} changed while it was being replaced in ${journal.root}. That version is kept as ${kept}.`);
}

export async function finish(journal: Journal): Promise<void> {
  await paced(journal.steps.entries(), ([row, step]) => step.old && discardOld(journal, row, step));
  const emptied = new Set(journal.steps.flatMap(({ path, to }) => (to ? [] : ancestorsOf(path))));
  for (const folder of [...emptied].sort().reverse()) removeIfEmpty(onDisk(journal.root, folder));
}

/** Puts back what was there. Content that matches neither side is somebody's newer work, and stays. */
export async function rollBack(journal: Journal): Promise<void> {
  const { root, format, steps } = journal;
  await paced(steps.entries(), async ([row, { path, old, to }]) => {
    const isReachable = ancestorsOf(path).every((folder) => statIfPresent(onDisk(root, folder))?.isDirectory());
    const wasDisplaced = !old || statIfPresent(temporary(journal, row, 'old')) !== undefined;
    const placed = to && isReachable && wasDisplaced ? await contentAt(onDisk(root, path), format) : undefined;
    if (placed && holds(placed, to)) unlinkSync(onDisk(root, path));
    ifPresent(() => unlinkSync(temporary(journal, row, 'new')));
  });
  for (const folder of journal.newFolders.toReversed()) removeIfEmpty(onDisk(root, folder));
  await paced(steps.entries(), async ([row, step]) => {
    const old = temporary(journal, row, 'old');
    if (statIfPresent(old) && !(makeWay(root, step.path) && moveIfFree(old, onDisk(root, step.path)))) await discardOld(journal, row, step);
  });
  await syncFolders(journal);
}

async function recoverOne(folder: string, journal: Journal): Promise<void> {
  const lines = journal.lines.map(({ file, line }) => ({ file: join(folder, file), line }));
  const missing = lines.filter(({ file, line }) => !readLines(file).includes(line));
  if (missing[0] === lines[0]) return rollBack(journal);
  for (const { file, line } of missing) {
    mkdirSync(dirname(file), { recursive: true });
    appendLine(file, line);
    await syncLog(file);
  }
  await finish(journal);
}

/** Finishes or takes back every apply that a dead backend left. One that cannot be settled yet stays for the next start. */
export async function recover(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    try {
      const text = readTextIfPresent(path) ?? '';
      // Without its last byte a journal was never synced, so nothing was changed on its word.
      if (text.endsWith('\n')) {
        const journal = JSON.parse(text) as Journal;
        if (!statIfPresent(journal.root)) continue;
        await recoverOne(folder, journal);
      }
      rmSync(path);
    } catch (error) {
      log(`Could not recover ${path}`, error);
    }
  }
}
