import { readHead } from '../git/repository';
import type { LandResult } from '../protocol/changesets';
import type { Step } from '../snapshots/apply/plan';
import { withChanges } from '../snapshots/diff';
import { randomId, statIfPresent } from '../system/files';
import type { PendingLine } from '../system/jsonl';
import { nameSome, onDisk } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { refreshQuietly } from './changeset';
import { assertCheckoutReady, assertSameBranch, assertSaved } from './guards';
import { historyLine, type LandingRecord } from './history';
import { assertFitToLeave, choose, countFiles, type Choice } from './select';
import { catchUp } from './update';
import { writeCheckout } from './write-checkout';

/** A new file that the agent made private, such as a key, stays private. */
export function privatePermissions(root: string): (path: string) => number | undefined {
  return (path) => {
    const stats = statIfPresent(onDisk(root, path));
    return stats?.isFile() && (stats.mode & 0o077) === 0 ? stats.mode & 0o700 : undefined;
  };
}

export async function land(open: OpenThread, choice: Choice, signal?: AbortSignal): Promise<LandResult> {
  const { thread, store, checkout } = open;
  const { context, place } = thread;
  const chosen = await choose(open, choice, 'land');
  const { staged, changes, remaining } = chosen;
  const files = chosen.files.map(({ held: _held, undoesWork: _undoes, unresolved: _unresolved, ...file }) => file);
  assertCheckoutReady(checkout);
  await assertSameBranch(open, choice);
  assertFitToLeave(open, chosen, choice);
  assertSaved(context, thread.root, changes);

  const { base, named, title, project, trial } = thread.facts;
  const id = randomId();
  const paths = changes.map(({ path }) => path);
  const record = async (steps: Step[]): Promise<PendingLine[]> => {
    const [advanced, before, after, head] = await Promise.all([
      changes.length === staged.changes.length ? staged.files : withChanges(store, base.id, changes),
      withChanges(store, store.empty, steps.map(({ path, old }) => ({ path, to: old }))),
      withChanges(store, store.empty, steps),
      place?.git && !thread.facts.archived ? readHead(place.git) : undefined,
    ]);
    const permissions = steps.flatMap(({ path, to, stats }): LandingRecord['permissions'] => (stats && !to ? [[path, stats.mode & 0o7777]] : []));
    const at = new Date().toISOString();
    return [
      thread.pending({
        set: {
          base: { ...base, id: advanced },
          latest: staged.now,
          ...(named && { named: [...new Set([...named, ...paths])] }),
          ...thread.telling(`The user landed your changes to ${nameSome(paths)} in their checkout.`),
        },
        notice: thread.notice('landed', `Landed ${countFiles(files)} in ${checkout.root}.`),
      }),
      historyLine(context, project, { type: 'landed', id, at, thread: thread.id, title, checkout: checkout.root, files, before, after, permissions, treeCommit: head?.commit ?? null }),
    ];
  };
  const request = { changes, signal, journal: { folder: context.home.journals, record }, permissionsOf: privatePermissions(thread.root) };
  await writeCheckout(context, checkout, request, 'Update the thread from the checkout, review it, and land again.');

  if (remaining === 0) await catchUp(open);
  await refreshQuietly(open);
  const rivals = context.threads.usable.filter((other) => trial !== null && other !== thread && other.facts.trial === trial);
  return { landing: id, files, remaining, rivals: rivals.map((rival) => rival.id) };
}
