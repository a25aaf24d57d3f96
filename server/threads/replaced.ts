import { statSync } from 'node:fs';
import { knownChanges, type Snapshot } from '../snapshots/snapshot';
import type { Store } from '../snapshots/store';
import type { Thread } from './thread';

/**
 * Whether a copy was removed and its folder made again, as an editor does when it saves a file there. A worktree shows that by
 * its missing `.git`; a copy, by a folder that is younger than its last snapshot and lacks files of it.
 */
export async function wasReplaced(thread: Thread, store: Store, now: Snapshot): Promise<boolean> {
  const { place, facts, latestAt } = thread;
  if (!place || place.git || statSync(place.root).birthtimeMs <= Date.parse(latestAt) + 1) return false;
  // A file system that keeps no birth times gives the change time for them.
  const { birthtimeMs, ctimeMs } = statSync(thread.context.home.path);
  return birthtimeMs !== ctimeMs && (await knownChanges(store, facts.latest, now)).some(({ to }) => !to);
}
