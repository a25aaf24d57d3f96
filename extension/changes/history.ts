import * as vscode from 'vscode';
import type { Landing } from '../../server/protocol/changesets';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { openSnapshotDiff } from '../snapshots/diff-editor';
import { answered, confirm, notify } from '../ui/dialogs';
import { joinParts, listChanges } from '../ui/file-changes';
import { pickProject } from '../ui/pick-project';
import { withProgress } from '../ui/progress';
import { asLabel, count, moment, quoted } from '../ui/text';
import { showConflicts } from './conflict-view';
import { guarded } from './guards';

export function describeLanding({ files, at, undone }: Landing): string {
  return joinParts(undone && 'undone', count(files.length, 'file'), moment(at));
}

async function chooseLanding({ backend }: Services, project: string, id: string | undefined): Promise<Landing> {
  const history = await backend.call('changeset/history', { project });
  const named = history.find((landing) => landing.id === id);
  if (named) return named;
  const items = history
    .filter(({ undone }) => !undone)
    .map((landing) => ({ label: asLabel(landing.title), description: describeLanding(landing), landing }));
  if (items.length === 0) throw new OffshootError('NOTHING_TO_DO', 'This project has no landing to undo.');
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Choose a landing' }))).landing;
}

async function undo(services: Services, { id, project, checkout, thread, title, files, before, after }: Landing): Promise<void> {
  await confirm(
    `Undo the landing of ${quoted(title)}?`,
    `These changes are taken back out of your checkout:\n${listChanges(files)}`,
    'Undo Landing',
  );
  try {
    const undone = await guarded(services, services.threads.get(thread), 'Undo', (allow) =>
      withProgress('Undoing the landing', (options) => services.backend.call('changeset/undo', { project, landing: id, allow }, options)),
    );
    const staged = services.threads.get(thread) ? ` The work is staged in ${quoted(title)} again.` : '';
    notify(`Put back ${count(undone.files.length, 'file')}.${staged}`);
  } catch (error) {
    if (!isRefusal(error, 'PATCH_CONFLICT')) throw error;
    await showConflicts({
      project,
      checkout,
      expected: after,
      incoming: before,
      incomingTitle: 'undoing the landing',
      conflicts: error.details.conflicts ?? [],
    });
    notify(error.message, {}, 'warning');
  }
}

export function registerHistory(services: Services): void {
  services.commands.register('undoLanding', async ({ project, landing }) =>
    undo(services, await chooseLanding(services, project ?? (await pickProject(services)), landing)),
  );
  services.commands.register('showLanding', async ({ project, landing: id }) => {
    const landing = await chooseLanding(services, project ?? (await pickProject(services)), id);
    await openSnapshotDiff({
      project: landing.project,
      from: landing.before,
      to: landing.after,
      title: `Landed: ${landing.title}`,
      files: landing.files,
    });
  });
}
