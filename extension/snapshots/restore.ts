import * as vscode from 'vscode';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { RestorePreview, RestoreTarget, ThreadSummary } from '../../server/protocol/threads';
import { guarded } from '../changes/guards';
import type { Services } from '../services/services';
import { answered, confirm, notify } from '../ui/dialogs';
import { allTabs, isThreadTab } from '../ui/editors';
import { describeChange, listChanges } from '../ui/file-changes';
import { withProgress } from '../ui/progress';
import { asLabel, count, listed, moment } from '../ui/text';
import { hasOwnTree } from '../ui/thread-state';
import { openSnapshotDiff } from './diff-editor';
import { pickSnapshot } from './timeline';

function describe(thread: ThreadSummary, { files, others }: RestorePreview): string {
  const replaced = others.map(({ path, by }) => `${path} (${by === null ? 'you' : `thread "${by}"`})`);
  return [
    `This changes ${count(files.length, 'file')} in ${hasOwnTree(thread) ? "the thread's tree" : 'your checkout'}:\n${listChanges(files)}`,
    ...(others.length > 0 ? [`It also replaces changes that this thread did not make:\n${listed(replaced)}`] : []),
    'The files as they are now are kept in a safety snapshot. The conversation stays.',
  ].join('\n\n');
}

async function restore(services: Services, thread: ThreadSummary, to: RestoreTarget, files?: string[]): Promise<void> {
  const { backend, commands } = services;
  const request = { thread: thread.id, to, files };
  const preview = await withProgress('Looking at what would change', (options) =>
    backend.call('snapshot/restorePreview', request, options),
  );
  const apply = async (): Promise<void> => {
    try {
      const done = await guarded(services, thread, 'Restore', (allow) =>
        withProgress('Restoring', (options) => backend.call('snapshot/restore', { ...request, expect: preview.current, allow }, options)),
      );
      const noticeInView = services.focus.thread?.id === thread.id && allTabs().some((tab) => tab.isActive && isThreadTab(tab));
      if (noticeInView) return;
      notify(`Restored ${count(done.files.length, 'file')}.`, {
        'Undo Last Restore': () => commands.run('undoRestore', { thread: thread.id }),
      });
    } catch (error) {
      if (!isRefusal(error, 'STALE')) throw error;
      await restore(services, thread, to, files);
    }
  };

  if (preview.files.length === 0) throw new OffshootError('NOTHING_TO_DO', `The files are already as they were at "${preview.label}".`);
  const question = 'undo' in to ? 'Undo the last restore?' : `Restore files to "${preview.label}"?`;
  if ((await confirm(question, describe(thread, preview), 'Restore', 'Show Diff')) === 'Restore') return apply();
  await openSnapshotDiff({
    project: thread.project,
    from: preview.current,
    to: preview.target,
    title: `Restoring ${preview.label}`,
    files: preview.files,
  });
  notify(question, { Restore: () => commands.reporting(apply) }, 'warning');
}

async function pickPrompt({ backend }: Services, thread: string): Promise<number> {
  const { prompts } = await backend.call('thread/get', { thread });
  if (prompts.length === 0) throw new OffshootError('NOTHING_TO_DO', 'This thread has no prompt yet. Its timeline lists its snapshots.');
  const items = prompts
    .toReversed()
    .map(({ number, text, at }) => ({ label: asLabel(`${number}. ${text.slice(0, 200)}`), description: moment(at), number }));
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Restore the files to how they were before which prompt?' })))
    .number;
}

export function registerRestore(services: Services): void {
  const { backend, commands } = services;
  commands.registerForThread('restore', async (thread, { prompt, snapshot }) =>
    restore(services, thread, snapshot ? { snapshot } : { prompt: prompt ?? (await pickPrompt(services, thread.id)) }),
  );
  commands.registerForThread('undoRestore', (thread) => restore(services, thread, { undo: true }));
  commands.registerForThread('restoreFile', async (thread, { snapshot }) => {
    const to = { snapshot: snapshot ?? (await pickSnapshot(services, thread.id, 'Restore a file from which snapshot?')).id };
    const { files, label } = await backend.call('snapshot/restorePreview', { thread: thread.id, to });
    if (files.length === 0) throw new OffshootError('NOTHING_TO_DO', `No file differs from "${label}".`);
    const items = files.map((file) => ({ label: asLabel(file.path), description: asLabel(describeChange(file)), file }));
    const { file } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Restore which file?' }));
    await restore(services, thread, to, [file.path, ...(file.oldPath ? [file.oldPath] : [])]);
  });
}
