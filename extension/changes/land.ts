import type { LandResult } from '../../server/protocol/changesets';
import type { Commands } from '../../server/protocol/commands';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { deleteThreads } from '../threads/delete';
import { confirm, notify } from '../ui/dialogs';
import { listChanges } from '../ui/file-changes';
import { withProgress } from '../ui/progress';
import { count, quoted } from '../ui/text';
import { WITH_CHANGES } from '../ui/thread-state';
import { closeConflictView, showConflicts } from './conflict-view';
import type { Expectations } from './expectation';
import { guarded } from './guards';
import type { Reviews } from './review';

type Chosen = Partial<Commands['land']>;

function announce(services: Services, thread: ThreadSummary, { landing, files, remaining, rivals }: LandResult): void {
  const rest = remaining > 0 ? ` Still staged: ${count(remaining, 'file')}.` : '';
  const undo = { 'Undo Landing': () => services.commands.run('undoLanding', { project: thread.project, landing }) };
  notify(`Landed ${count(files.length, 'file')} from ${quoted(thread.title)}.${rest}`, undo);
  if (rivals.length === 0) return;
  const deleteRest = { 'Delete the Rest': () => services.commands.reporting(() => deleteThreads(services, rivals)) };
  notify(`${count(rivals.length, 'other thread')} tried the same prompt.`, deleteRest);
}

async function explainConflict({ changesets, commands }: Services, thread: ThreadSummary, refusal: OffshootError): Promise<void> {
  const { base, snapshot, checkout } = await changesets.refresh(thread.id);
  const { conflicts = [] } = refusal.details;
  await showConflicts({
    project: thread.project,
    checkout,
    expected: base,
    incoming: snapshot,
    incomingTitle: "the thread's changes",
    thread: thread.id,
    conflicts,
  });
  notify(refusal.message, { 'Update and Review': () => commands.run('updateAndReview', { thread: thread.id }) }, 'warning');
}

export function registerLanding(services: Services, reviews: Reviews, expectations: Expectations): void {
  const { backend, changesets, commands } = services;

  const land = (thread: ThreadSummary, chosen: Chosen): Promise<void> =>
    expectations.acting(thread, chosen, async (expect) => {
      try {
        const result = await guarded(services, thread, 'Land', (allow) =>
          withProgress('Landing', (options) =>
            backend.call('changeset/land', { thread: thread.id, files: chosen.files, expect, allow }, options),
          ),
        );
        announce(services, thread, result);
      } catch (error) {
        if (isRefusal(error, 'PATCH_CONFLICT')) return explainConflict(services, thread, error);
        if (!isRefusal(error, 'UNRESOLVED_CONFLICTS')) throw error;
        return notify(error.message, { 'Resolve Conflicts': () => commands.run('resolveConflicts', { thread: thread.id }) }, 'warning');
      }
      await closeConflictView();
      await reviews.refresh(thread);
    });

  const drop = (thread: ThreadSummary, chosen: Chosen): Promise<void> =>
    expectations.acting(thread, chosen, async (expect) => {
      const going = (changesets.get(thread.id)?.files ?? []).filter(({ path, held }) => chosen.files?.includes(path) ?? !held);
      if (going.length === 0) throw new OffshootError('NOTHING_TO_DO', `${quoted(thread.title)} has no changes to drop.`);
      const detail = `${listChanges(going)}\n\nYour checkout stays as it is. The thread's timeline keeps these files in a safety snapshot.`;
      await confirm(`Drop the changes to ${count(going.length, 'file')} in ${quoted(thread.title)}?`, detail, 'Drop');
      const { files, safety } = await guarded(services, thread, 'Drop', (allow) =>
        withProgress('Dropping', (options) =>
          backend.call('changeset/drop', { thread: thread.id, files: chosen.files, expect, allow }, options),
        ),
      );
      notify(`Dropped the changes to ${count(files.length, 'file')}.`, {
        'Restore Them': () => commands.run('restore', { thread: thread.id, snapshot: safety }),
      });
      await closeConflictView();
      await reviews.refresh(thread);
    });

  commands.registerForThread('land', land, WITH_CHANGES);
  commands.registerForThread('drop', drop, WITH_CHANGES);
  commands.registerForThread('landReviewed', (thread, chosen) => reviews.isVisible(thread.id) && land(thread, chosen));
  commands.registerForThread('dropReviewed', (thread, chosen) => reviews.isVisible(thread.id) && drop(thread, chosen));
  commands.registerForThread('release', async ({ id, title }) => {
    const { released } = await backend.call('changeset/release', { thread: id });
    notify(released ? `The changeset of ${quoted(title)} is released.` : `Nothing holds the changeset of ${quoted(title)}.`);
  });
}
