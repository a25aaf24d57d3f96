import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { OffshootError, toErrorBody } from '../../protocol/errors';
import { isInside, isReachable, statIfPresent } from '../../system/files';
import { appendLine, readLines, syncLog } from '../../system/jsonl';
import { log } from '../../system/log';
import { allFinished, paced } from '../../system/pace';
import { onDisk } from '../../system/paths';
import { Queue } from '../../system/queue';
import { Store } from '../store';
import { finish, rollBack, syncFolders } from './endings';
import { journalPath, readJournal, temporary, type Journal } from './journal';
import { removeIfPresent, statAt } from './places';
import { contentAt, holds } from './plan';
import { writeEntry } from './write';

const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [100, 30_000];

/** Applies that could be neither finished nor taken back, by journal. Their folders may be half changed. */
const unsettled = new Map<string, { root: string; retry(): Promise<unknown> }>();
const retries = new Queue();

/** Repeats a job at growing intervals until it succeeds. What a backend does not live to finish, the next start does. */
function keepTrying(job: () => Promise<unknown>, delayMs = FIRST_RETRY_MS): void {
  setTimeout(() => void job().catch(() => keepTrying(job, Math.min(2 * delayMs, LONGEST_RETRY_MS))), delayMs).unref();
}

/** Once an apply has happened, nothing may make it seem to have failed. Its journal stays until all is tidy. */
export async function tidyUp(folder: string, journal: Journal): Promise<void> {
  const tidy = async (): Promise<void> => {
    await allFinished(
      journal.lines
        .map(({ file }) => join(folder, file))
        .filter((file) => existsSync(file))
        .map(syncLog),
    );
    await finish(journal);
    rmSync(journalPath(folder, journal), { force: true });
  };
  await tidy().catch((error: unknown) => {
    log(`Could not tidy up ${journal.root} yet`, error);
    keepTrying(tidy);
  });
}

/** Says whether the apply has happened, and if so writes those of its lines that are missing. */
function completeLogs(folder: string, journal: Journal): boolean {
  const lines = journal.lines.map(({ file, line }) => ({ file: join(folder, file), line }));
  // A log whose folder is gone belonged to a thread that was deleted afterwards.
  const lasting = lines.filter(({ file }) => existsSync(dirname(file)));
  const missing = lasting.filter(({ file, line }) => !readLines(file).includes(line));
  if (lasting.length > 0 && missing.length === lasting.length) return false;
  for (const { file, line } of missing) appendLine(file, line);
  return true;
}

/** Since the crash, `git clean` or a tidy user may have removed the displaced files. The store has their bytes. */
async function rewriteDisplaced(folder: string, journal: Journal): Promise<void> {
  const { root, format, steps } = journal;
  const store = await Store.open(join(folder, journal.store), format);
  await paced(steps.entries(), async ([row, { path, old, to, near, stats }]) => {
    const [displaced, draft] = [temporary(journal, row, 'old'), temporary(journal, row, 'new')];
    if (!old || statIfPresent(displaced) || !statAt(root, near)?.isDirectory()) return;
    const present = statAt(root, path);
    const content = present && !present.isDirectory() ? await contentAt(onDisk(root, path), format, present) : undefined;
    // A missing file whose new content still waits was deleted on its own, and stays deleted.
    const wasReplaced = holds(content, to) || (!present && isReachable(root, path) && !statIfPresent(draft));
    if (!wasReplaced || (holds(content, old) && present?.mode === stats?.mode)) return;
    removeIfPresent(draft);
    await writeEntry(store, old, draft, { permissions: stats && stats.mode & 0o7777, owner: stats, durable: true });
    renameSync(draft, displaced);
  }).finally(() => store.rest());
}

/** Ends an apply as its logs say, and answers whether it has happened. `isStale`: others have had time to touch its files. */
async function settle(folder: string, journal: Journal, isStale: boolean, onHappened?: () => void): Promise<boolean> {
  if (completeLogs(folder, journal)) {
    onHappened?.();
    await tidyUp(folder, journal);
    return true;
  }
  if (isStale) await rewriteDisplaced(folder, journal);
  await rollBack(journal);
  await syncFolders(journal);
  rmSync(journalPath(folder, journal));
  return false;
}

/** Tries again before the folder's next use, and meanwhile in the background. */
function settleLater(folder: string, journal: Journal, onHappened?: () => void): void {
  const path = journalPath(folder, journal);
  unsettled.set(path, { root: journal.root, retry: async () => existsSync(path) && settle(folder, journal, true, onHappened) });
  keepTrying(() => ensureSettled(journal.root));
}

/** For an apply that failed in this process. It has happened all the same if a line got into a log and could not be taken out. */
export function settleFailed(folder: string, journal: Journal, onHappened: () => void): Promise<boolean> {
  return settle(folder, journal, false, onHappened).catch((error: unknown) => {
    log(`Could not roll back ${journal.root} yet`, error);
    settleLater(folder, journal, onHappened);
    return false;
  });
}

/** A half-changed folder must be neither read nor changed further: a late rollback would undo the newer work. */
export async function ensureSettled(root: string): Promise<void> {
  if (unsettled.size === 0) return;
  await retries.run(async () => {
    for (const [path, pending] of unsettled) {
      if (pending.root !== root || !existsSync(root)) continue;
      await pending.retry().catch((error: unknown) => {
        const { code, message } = toErrorBody(error);
        const remedy = `Remove the cause and try again, or delete ${path} to keep the files as they are.`;
        throw new OffshootError(code, `An interrupted change to ${root} cannot be taken back yet: ${message} ${remedy}`, { file: path });
      });
      unsettled.delete(path);
    }
  });
}

async function recoverOne(folder: string, path: string): Promise<void> {
  const journal = readJournal(path);
  if (!journal) return rmSync(path);
  // A checkout may come back, as when its drive does. A tree is only ever rebuilt, and from what its log says.
  const isPresent = existsSync(journal.root);
  if (!isPresent && isInside(dirname(folder), journal.root)) return rmSync(path);
  settleLater(folder, journal);
  if (isPresent) await ensureSettled(journal.root);
  else completeLogs(folder, journal);
}

/** Finishes or takes back every apply that a dead backend left. */
export async function recover(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    await recoverOne(folder, path).catch((error: unknown) => log(`Could not recover ${path}`, error));
  }
}
