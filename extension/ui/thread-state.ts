import type { ThreadSummary } from '../../server/protocol/threads';

export function isRunning({ state }: ThreadSummary): boolean {
  return state === 'running' || state === 'needsYou';
}

export function isBusy(thread: ThreadSummary): boolean {
  return isRunning(thread) || thread.state === 'settingUp';
}

export function hasChanges({ changes }: ThreadSummary): boolean {
  return changes !== null;
}

export function hasOwnTree({ tree }: ThreadSummary): boolean {
  return tree.kind !== 'off';
}

export const WITH_CHANGES = { only: { where: hasChanges, otherwise: 'No thread has changes.' } };
export const WITH_OWN_TREE = { only: { where: hasOwnTree, otherwise: 'No thread has a tree of its own.' } };
