import { relative, sep } from 'node:path';
import { operationInProgress, realPathIfPresent } from '../git/repository';
import { OffshootError, type AllowableCode } from '../protocol/errors';
import { isInside } from '../system/files';
import { nameSome } from '../system/paths';
import { isAlive } from '../threads/terminal-hold';
import type { Context } from '../threads/context';
import type { OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import type { Checkout } from '../trees/checkout';

export interface Consent {
  allow?: AllowableCode[];
  /** The run that holds the thread is the one asking. */
  byItsRun?: boolean;
}

export function assertNoRun(thread: Thread): void {
  const what = thread.activity('run') ? 'A run is live' : thread.activity('setup') ? 'Setup is running' : undefined;
  if (what)
    throw new OffshootError('RUN_ACTIVE', `${what} in "${thread.facts.title}". Wait for it to end, or stop it.`, { holder: thread.id });
}

/** Files are never changed from under whatever works on them. */
export function assertNotHeld(thread: Thread, { allow, byItsRun }: Consent): void {
  if (!byItsRun) assertNoRun(thread);
  const { terminal, title } = thread.facts;
  if (!terminal || allow?.includes('TERMINAL_ACTIVE')) return;
  const lives = isAlive(terminal);
  const state = lives
    ? `is running in "${title}", and may still be changing files`
    : `was open in "${title}" and is gone; release the thread to clear its mark`;
  throw new OffshootError('TERMINAL_ACTIVE', `A terminal agent ${state}.`, { holder: thread.id, gone: !lives });
}

export function assertAsSeen(expected: string | undefined, present: string, what: string): void {
  if (expected !== undefined && expected !== present)
    throw new OffshootError('STALE', `${what} changed after you saw it, so nothing was done. Look at it again.`);
}

export function assertCheckoutReady(checkout: Checkout): void {
  checkout.assertPresent();
  const operation = checkout.repository && operationInProgress(checkout.repository);
  if (operation)
    throw new OffshootError('CHECKOUT_BUSY', `The checkout ${checkout.root} is in the middle of ${operation}. Finish or abort it first.`);
}

export async function assertSameBranch({ thread, checkout }: OpenThread, { allow }: Consent): Promise<void> {
  const { base, title } = thread.facts;
  const { branch } = await checkout.head();
  if (branch === base.branch || allow?.includes('BRANCH_CHANGED') || (base.branch === null && base.commit === null)) return;
  const named = (name: string | null): string => (name === null ? 'a detached HEAD' : `the branch ${name}`);
  const message = `"${title}" started from ${named(base.branch)}, but the checkout is now on ${named(branch)}.`;
  throw new OffshootError('BRANCH_CHANGED', message, { branches: { thread: base.branch, checkout: branch } });
}

/** The paths under `root` that any window has unsaved in an editor: all of them, or those among `changes`. */
export function unsavedAmong({ clients }: Context, root: string, changes?: { path: string }[]): string[] {
  const files = clients.all.flatMap(({ facts }) => facts.unsaved).flatMap((file) => [file, realPathIfPresent(file) ?? file]);
  const unsaved = new Set(files.filter((file) => isInside(root, file)).map((file) => relative(root, file).split(sep).join('/')));
  return changes ? changes.map(({ path }) => path).filter((path) => unsaved.has(path)) : [...unsaved];
}

export function assertSaved(context: Context, root: string, changes?: { path: string }[]): void {
  const paths = unsavedAmong(context, root, changes);
  if (paths.length > 0)
    throw new OffshootError(
      'UNSAVED_CHANGES',
      `An editor has unsaved changes to ${nameSome(paths)} in ${root}. Save or revert them first.`,
      { paths },
    );
}
