import { readFileSync, readlinkSync } from 'node:fs';
import { isRefusal, OffshootError, type Conflict } from '../protocol/errors';
import type { Apply } from '../snapshots/apply/apply';
import { plan } from '../snapshots/apply/plan';
import { hunksBetween, readText, TEXT_BYTES } from '../snapshots/describe';
import type { Change } from '../snapshots/diff';
import type { Store } from '../snapshots/store';
import { statIfPresent } from '../system/files';
import { nameSome, onDisk } from '../system/paths';
import type { Context } from '../threads/context';
import type { Checkout } from '../trees/checkout';
import { forecastSoon } from './forecast';
import { assertCheckoutReady, unsavedAmong } from './guards';

const MOST_SHOWN = 50;
const WORDING: Record<Conflict['why'], string> = {
  edited: 'you edited it',
  created: 'you have a file there',
  deleted: 'you deleted it',
  unsaved: 'unsaved in an editor',
  blocked: 'something is in its way',
};

function usersVersion(root: string, { path, why }: Conflict): Buffer | undefined {
  if (why === 'blocked') return undefined;
  const file = onDisk(root, path);
  const stats = why === 'deleted' ? undefined : statIfPresent(file);
  if (!stats) return Buffer.alloc(0);
  try {
    if (stats.isSymbolicLink()) return readlinkSync(file, 'buffer');
    return stats.isFile() && stats.size <= TEXT_BYTES ? readFileSync(file) : undefined;
  } catch {
    return undefined; // it is named all the same
  }
}

async function withBothSides({ root, project: { store } }: Checkout, changes: Change[], conflicts: Conflict[]): Promise<Conflict[]> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const shown = conflicts.slice(0, MOST_SHOWN).map(async (conflict): Promise<Conflict> => {
    const { from, to } = byPath.get(conflict.path) ?? {};
    const [base, theirs] = await Promise.all([readText(store, from?.id), readText(store, to?.id)]);
    return { ...conflict, yours: hunksBetween(base, usersVersion(root, conflict)), theirs: hunksBetween(base, theirs) };
  });
  return [...(await Promise.all(shown)), ...conflicts.slice(MOST_SHOWN)];
}

/** What would refuse these changes: the user's saved and unsaved edits. */
export async function conflictsInCheckout(context: Context, root: string, store: Store, changes: Change[]): Promise<Conflict[]> {
  const { conflicts } = await plan(root, store.format, changes);
  const saved = new Set(conflicts.map(({ path }) => path));
  return [
    ...conflicts,
    ...unsavedAmong(context, root, changes).flatMap((path): Conflict[] => (saved.has(path) ? [] : [{ path, why: 'unsaved' }])),
  ];
}

/** The one way in which a landing, or its undoing, reaches the user's files. */
export async function writeCheckout(
  context: Context,
  checkout: Checkout,
  request: Omit<Apply, 'store' | 'root'>,
  remedy: string,
): Promise<void> {
  const { changes } = request;
  const refuse = async (conflicts: Conflict[]): Promise<never> => {
    const names = nameSome(conflicts.map(({ path, why }) => `${path} (${WORDING[why]})`));
    const message = `Nothing was written, because the checkout has changed: ${names}. ${remedy}`;
    throw new OffshootError('PATCH_CONFLICT', message, { conflicts: await withBothSides(checkout, changes, conflicts) });
  };
  assertCheckoutReady(checkout);
  if (unsavedAmong(context, checkout.root, changes).length > 0)
    await refuse(await conflictsInCheckout(context, checkout.root, checkout.project.store, changes));
  try {
    await checkout.folder.apply(request);
  } catch (error) {
    if (isRefusal(error, 'PATCH_CONFLICT')) await refuse(error.details.conflicts ?? []);
    throw error;
  }
  // In scan mode no event tells the other threads that they would now conflict.
  if (context.clients.hasWindow) context.threads.usable.filter(({ facts }) => facts.checkout === checkout.root).forEach(forecastSoon);
}
