import { OffshootError } from '../../protocol/errors';
import type { Limits } from '../../protocol/projects';
import { childPath, isGitName, onDisk } from '../../system/paths';
import { isReachable } from '../../system/files';
import { withChanges } from '../diff';
import { kindOf, readNames, SIZE, stampOf } from '../disk/stamps';
import type { Snapshot } from '../snapshot';
import type { Store } from '../store';
import { UntrackedBudget } from './limits';
import { Spellings } from './spellings';
import { modeOf } from './survey';

/** A snapshot of only these files and folders, for a checkout that is too large to take whole. */
export async function captureNamed(store: Store, root: string, named: string[], limits: Limits): Promise<Snapshot> {
  const budget = new UntrackedBudget(root, limits);
  const files: { path: string; isLink: boolean; size: number; mode: number }[] = [];
  const spellings = new Spellings(root);
  const present = named.filter((path) => isReachable(root, path) && stampOf(onDisk(root, path)));
  const pending = present.map((path) => spellings.of(path));
  for (const path of pending) {
    const stamp = path.split('/').some(isGitName) ? undefined : stampOf(onDisk(root, path));
    if (!stamp) continue;
    const kind = kindOf(stamp);
    if (kind === 'folder') for (const name of readNames(onDisk(root, path))) pending.push(childPath(path, name));
    if (kind === 'folder' || kind === 'other') continue;
    const size = stamp[SIZE] ?? 0;
    const why = budget.charge(size);
    if (why) throw new OffshootError('LIMIT_EXCEEDED', `${path} cannot be copied: ${why}.`);
    files.push({ path, isLink: kind === 'link', size, mode: modeOf(stamp) });
  }
  const ids = await store.putFiles(root, files, {});
  const entries = files.map(({ path, mode }, row) => {
    const id = ids[row];
    if (typeof id === 'object') throw new OffshootError('IO_FAILED', `${path} cannot be copied: ${id.why}.`);
    return { path, to: id ? { mode, id } : undefined };
  });
  return { id: await withChanges(store, store.empty, entries), omitted: store.empty };
}
