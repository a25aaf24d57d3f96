import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../snapshots/diff';
import type { Store } from '../snapshots/store';
import type { OpenThread } from '../threads/open';

export const ONLY_A_POINTER = "it is a Git LFS pointer, not the file's content";
const MOST_POINTER_BYTES = 1024;

async function isPointer(store: Store, id: string): Promise<boolean> {
  return (await store.readIfSmall(id, MOST_POINTER_BYTES))?.toString('latin1').startsWith('version https://git-lfs.') ?? false;
}

/** The files whose content git has replaced with a pointer, as it does when it runs without LFS. They must never land. */
export async function pointersAmong({ checkout: { repository }, store }: OpenThread, changes: Change[]): Promise<Set<string>> {
  const pointers = new Set<string>();
  if (!repository || !existsSync(join(repository.commonDir, 'lfs'))) return pointers;
  const look = async ({ path, from, to }: Change): Promise<void> => {
    if (from && to && (await isPointer(store, to.id)) && !(await isPointer(store, from.id))) pointers.add(path);
  };
  await Promise.all(changes.map(look));
  return pointers;
}
