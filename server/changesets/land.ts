import { readHead } from '../git/repository';
import type { FileChange, LandResult } from '../protocol/changesets';
import type { Step } from '../snapshots/apply/plan';
import { withChanges } from '../snapshots/diff';
import { EXECUTABLE, FILE, type Entry } from '../snapshots/listing';
import { randomId, statIfPresent } from '../system/files';
import type { PendingLine } from '../system/jsonl';
import { nameSome, onDisk } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { permissionsLostIn } from '../threads/permissions';
import type { Thread } from '../threads/thread';
import { refreshQuietly } from './changeset';
import { assertCheckoutReady, assertSameBranch, assertSaved } from './guards';
import { historyLine } from './history';
import { assertFitToLeave, choose, countFiles, type Choice, type Chosen } from './select';
import { catchUp } from './update';
import { writeCheckout } from './write-checkout';

/** A new file that the agent made private, such as a key, stays private. */
function privatePermissions(root: string): (path: string) => number | undefined {
  return (path) => {
    const stats = statIfPresent(onDisk(root, path));
    return stats?.isFile() && (stats.mode & 0o077) === 0 ? stats.mode & 0o700 : undefined;
  };
}

/** Where only the executable bit changes, `old` is the new entry, so the old bit comes from the disk. */
function replacedBy({ old, stats, executable }: Step): Entry | undefined {
  return old && stats && executable !== undefined ? { id: old.id, mode: stats.mode & 0o100 ? EXECUTABLE : FILE } : old;
}

/** The lines that make a landing part of the thread's log and of the project's history. */
async function recordLanding(
  open: OpenThread,
  id: string,
  { staged, changes }: Chosen,
  files: FileChange[],
  steps: Step[],
): Promise<PendingLine[]> {
  const { thread, store, checkout } = open;
  const { base, named, title, project, archived } = thread.facts;
  const own = archived ? undefined : thread.place?.git;
  const paths = changes.map(({ path }) => path);
  const landed = new Set(paths);
  const replaced = steps.map((step) => ({ path: step.path, to: replacedBy(step) }));
  const [advanced, before, after, head] = await Promise.all([
    changes.length === staged.changes.length ? staged.files : withChanges(store, base.id, changes),
    withChanges(store, store.empty, replaced),
    withChanges(store, store.empty, steps),
    own && readHead(own),
  ]);
  const inThread = thread.pending({
    set: {
      base: { ...base, id: advanced },
      latest: staged.now,
      cleared: thread.facts.cleared.filter(({ path }) => !landed.has(path)),
      ...(named && { named: [...new Set([...named, ...paths])] }),
      ...thread.telling(`The user landed your changes to ${nameSome(paths)} in their checkout.`),
    },
    notice: thread.notice('landed', `Landed ${countFiles(files)} in ${checkout.root}.`),
  });
  const origin = { thread: thread.id, title, checkout: checkout.root, treeCommit: head?.commit ?? null };
  const content = { files, before, after, permissions: permissionsLostIn(steps) };
  return [inThread, historyLine(thread.context, project, { type: 'landed', id, at: new Date().toISOString(), ...origin, ...content })];
}

/** The other forks of the same Try Several Ways. */
function rivalsOf(thread: Thread): string[] {
  const { trial } = thread.facts;
  return thread.context.threads.usable
    .filter((other) => trial !== null && other !== thread && other.facts.trial === trial)
    .map(({ id }) => id);
}

export async function land(open: OpenThread, choice: Choice, signal?: AbortSignal): Promise<LandResult> {
  const { thread, checkout } = open;
  const { context } = thread;
  const chosen = await choose(open, choice, 'land');
  const { changes, remaining } = chosen;
  assertCheckoutReady(checkout);
  await assertSameBranch(open, choice);
  assertFitToLeave(open, chosen, choice);
  assertSaved(context, thread.root, changes);

  const id = randomId();
  const files = chosen.files.map(({ held: _held, undoesWork: _undoes, unresolved: _unresolved, ...file }) => file);
  const journal = { folder: context.home.journals, record: (steps: Step[]) => recordLanding(open, id, chosen, files, steps) };
  const request = { changes, signal, journal, permissionsOf: privatePermissions(thread.root) };
  await writeCheckout(context, checkout, request, 'Update the thread from the checkout, review it, and land again.');

  if (remaining === 0) await catchUp(open);
  await refreshQuietly(open);
  return { landing: id, files, remaining, rivals: rivalsOf(thread) };
}
