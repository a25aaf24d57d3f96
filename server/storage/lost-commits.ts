import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readHistory } from '../changesets/history';
import { readHead, resolveRef } from '../git/repository';
import { git } from '../git/run';
import type { Entry } from '../snapshots/listing';
import { splitNul } from '../system/paths';
import type { OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { isCheckoutOf } from '../trees/committed';
import { branchOf } from '../trees/tree';
import type { Purpose, VersionedLoss } from './losses';
import { versionsOnBranch } from './on-branch';

interface OwnCommit {
  id: string;
  subject: string;
  files: Map<string, Entry | undefined>;
}

/** Reads `git log -z --raw --format='%H %s'`. */
export function parseLog(output: Buffer): OwnCommit[] {
  const commits: OwnCommit[] = [];
  const fields = splitNul(output).values();
  for (const field of fields) {
    const [, mode, id] = /^\n?:\d+ (\d+) \w+ (\w+) \w+$/.exec(field) ?? [];
    const [, commit, subject = ''] = /^\n?([0-9a-f]{40,64}) (.*)$/s.exec(field) ?? [];
    if (commit) commits.push({ id: commit, subject, files: new Map() });
    else if (mode && id && commits.length > 0)
      commits.at(-1)?.files.set(fields.next().value ?? '', Number(mode) === 0 ? undefined : { mode: parseInt(mode, 8), id });
    else throw new RangeError(`git log printed an unexpected row: ${field}`);
  }
  return commits;
}

const LOG_FORMAT = [
  '-z',
  '--raw',
  '--no-abbrev',
  '--no-renames',
  '--no-color',
  '--no-show-signature',
  '--no-notes',
  '--topo-order',
  '--format=%H %s',
];

/** The commits that only the thread reaches, newest first. Archiving keeps the branch, so there only a detached HEAD counts. */
async function ownCommits(thread: Thread, purpose: Purpose): Promise<OwnCommit[]> {
  const own = thread.place?.git;
  // A repository that is gone, or has moved, loses nothing through us.
  if (!own || !existsSync(own.commonDir)) return [];
  const branch = branchOf(thread.id);
  const [head, tip] = await Promise.all([
    existsSync(join(own.gitDir, 'HEAD')) ? readHead(own) : undefined,
    purpose === 'delete' ? resolveRef(own, `refs/heads/${branch}`) : null,
  ]);
  const cutFrom = new Set([thread.facts, ...thread.snapshots].flatMap(({ base }) => base.commit ?? []));
  const tips = [head?.commit, tip].flatMap((commit) => (commit && !cutFrom.has(commit) ? commit : []));
  if (tips.length === 0) return [];

  const elsewhere = [...(purpose === 'delete' ? [`--exclude=${branch}`] : []), '--branches', '--remotes', '--tags', ...cutFrom];
  const options = { cwd: own.commonDir, env: { GIT_DIR: own.commonDir } };
  return parseLog(await git(['log', ...LOG_FORMAT, '--ignore-missing', ...tips, '--not', ...elsewhere, '--'], options));
}

/** The thread's own commits whose changes have neither landed nor been committed to a branch. */
export async function lostCommits(open: OpenThread, purpose: Purpose): Promise<VersionedLoss[]> {
  const { thread, store, checkout } = open;
  const commits = await ownCommits(thread, purpose);
  if (commits.length === 0) return [];
  const { base, project } = thread.facts;
  const landings = readHistory(thread.context, project).filter((landing) => landing.thread === thread.id && !landing.undone);
  const onBranch = await versionsOnBranch(open);
  const isHome = async (path: string, entry: Entry | undefined): Promise<boolean> => {
    if (await isCheckoutOf(checkout, await store.file(base.id, path), entry)) return true;
    return onBranch.has(path) && onBranch.get(path) === (entry?.id ?? null);
  };

  const accounted = new Set<string>();
  let landedSince = false;
  const losses: VersionedLoss[] = [];
  // Newest first: a later commit or landing of a file accounts for what earlier commits did to it.
  for (const { id, subject, files } of commits) {
    for (const landing of landings.filter(({ treeCommit }) => treeCommit === id)) {
      landedSince = true;
      for (const { path, oldPath = path } of landing.files) accounted.add(path).add(oldPath);
    }
    let isLost = files.size === 0 && !landedSince;
    for (const [path, entry] of files) {
      if (accounted.has(path) || (await isHome(path, entry))) accounted.add(path);
      else isLost = true;
    }
    if (isLost) losses.push({ kind: 'commit', path: id, detail: subject, version: id });
  }
  return losses;
}
