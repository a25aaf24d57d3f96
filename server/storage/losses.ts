import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stagedIn } from '../changesets/changeset';
import { isWellKnownManifest } from '../changesets/manifests';
import { toErrorBody, type Loss } from '../protocol/errors';
import { contentAt, holds } from '../snapshots/apply/plan';
import { allFolders } from '../snapshots/capture/state';
import type { Change } from '../snapshots/diff';
import { namesOf, readNames } from '../snapshots/disk/stamps';
import { IGNORED, omissions, type Snapshot } from '../snapshots/snapshot';
import { statIfPresent } from '../system/files';
import { digest } from '../system/hash';
import { paced } from '../system/pace';
import { baseName, childPath, coveringPath, onDisk } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { CACHE_MARKERS, isCacheName } from '../trees/well-known';
import { lostCommits } from './lost-commits';
import { versionsOnBranch } from './on-branch';

/** `version` goes into the token, so that work gained in a file that was already named is named again. */
export type VersionedLoss = Loss & { version: string };

export type Purpose = 'delete' | 'archive';

export interface Assessment {
  losses: Loss[];
  token: string;
  /** The tree's files, when they could be read. */
  now?: Snapshot;
}

async function lostChanges(open: OpenThread, now: Snapshot): Promise<VersionedLoss[]> {
  const { thread, store, checkout } = open;
  const { latest } = thread.facts;
  const onBranch = await versionsOnBranch(open);
  const { changes, held } = await stagedIn(open, now);
  const losses: VersionedLoss[] = [];
  await paced(changes, async ({ path, from, to }: Change) => {
    const there = onDisk(checkout.root, path);
    const isInCheckout = from?.id !== to?.id && holds(await contentAt(there, store.format), to);
    // Setup would write a lock file again. Anything else that changed while it ran may be the user's.
    const isSetups = held.get(path) === 'setup' && isWellKnownManifest(path);
    if (isInCheckout || isSetups || onBranch.get(path) === (to?.id ?? null)) return;
    const kind = (await store.file(latest.id, path))?.id === to?.id ? 'change' : 'unsnapshotted';
    losses.push({ kind, path, detail: !to ? 'deleted' : from ? 'modified' : 'added', version: `${to?.id} ${to?.mode}` });
  });
  return losses;
}

/** The files at or below a path that are neither caches nor unchanged copies, each with a stamp. */
async function unsavedFiles({ thread, store, checkout }: OpenThread, top: string): Promise<string[]> {
  const { root, facts } = thread;
  const isCopy =
    coveringPath(new Set(facts.copied.paths), top) !== undefined || facts.copied.paths.some((path) => path.startsWith(`${top}/`));
  const found: string[] = [];
  const pending = [top];
  await paced(pending, async (path) => {
    const here = onDisk(root, path);
    const stats = statIfPresent(here);
    if (!stats || isCacheName(baseName(path))) return;
    if (stats.isDirectory()) {
      const names = readNames(here);
      if (!names.some((name) => CACHE_MARKERS.includes(name))) for (const name of names) pending.push(childPath(path, name));
      return;
    }
    if ((!stats.isFile() && !stats.isSymbolicLink()) || (isCopy && Math.floor(stats.ctimeMs) <= facts.copied.at)) return;
    const there = onDisk(checkout.root, path);
    const mayBeSame = statIfPresent(there)?.size === stats.size;
    const [mine, theirs] = mayBeSame ? await Promise.all([contentAt(here, store.format), contentAt(there, store.format)]) : [];
    if (!mine || mine.id !== theirs?.id) found.push(`${path}\0${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`);
  });
  return found;
}

/** What no snapshot holds: ignored and skipped files, and repositories that were made in the tree. */
async function lostOutsideSnapshots(open: OpenThread, now: Snapshot): Promise<VersionedLoss[]> {
  const { thread, store, folder } = open;
  const losses: VersionedLoss[] = [];
  const check = async (path: string, kind: Loss['kind'], detail?: string): Promise<void> => {
    try {
      const files = await unsavedFiles(open, path);
      const only = files.length === 1 ? files[0]?.split('\0')[0] : undefined;
      if (files.length > 0)
        losses.push({
          kind,
          path: only ?? path,
          detail: detail ?? (only ? undefined : `${files.length} files`),
          version: digest(files.sort().join()),
        });
    } catch (error) {
      losses.push({ kind: 'unreadable', path, detail: toErrorBody(error).message, version: '' });
    }
  };
  await paced(await omissions(store, now), ({ path, why }) =>
    why === IGNORED ? check(path, 'ignored') : check(path, 'unsnapshotted', why),
  );
  for (const [path, state] of folder.state ? allFolders(folder.state) : []) {
    const isTheWorktree = !path && statIfPresent(join(thread.root, '.git'))?.isFile();
    if (!isTheWorktree && state.names.includes('.git') && namesOf(state).includes('.git'))
      await check(childPath(path, '.git'), 'commit', 'a git repository that exists only here');
  }
  return losses;
}

/** The work that deleting the thread, or only its tree, would lose. A check that fails counts as a loss. */
export async function assess(open: OpenThread, purpose: Purpose): Promise<Assessment> {
  const { thread } = open;
  const { place, facts } = thread;
  const hasFiles = place !== undefined && !facts.archived && existsSync(place.root);
  const attempt = (what: string, check: () => Promise<VersionedLoss[]>): Promise<VersionedLoss[]> =>
    check().catch((error: unknown) => [{ kind: 'unreadable', path: what, detail: toErrorBody(error).message, version: '' }]);

  let now: Snapshot | undefined;
  const checkFiles = async (): Promise<VersionedLoss[]> => {
    now = hasFiles ? await open.captureTree({ scan: true }) : facts.latest;
    return [...(purpose === 'delete' ? await lostChanges(open, now) : []), ...(hasFiles ? await lostOutsideSnapshots(open, now) : [])];
  };
  const found = place
    ? (await Promise.all([attempt(place.root, checkFiles), attempt('git history', () => lostCommits(open, purpose))])).flat()
    : [];
  // The kind is left out: a snapshot taken meanwhile changes that, but not what would be lost.
  const token = digest(JSON.stringify([thread.id, found.map(({ path, version }) => [path, version])]));
  return { losses: found.map(({ version: _, ...loss }) => loss), token, now };
}
