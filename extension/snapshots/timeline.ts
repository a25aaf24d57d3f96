import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { SnapshotInfo, ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { answered } from '../ui/dialogs';
import { joinParts } from '../ui/file-changes';
import { asLabel, count, moment } from '../ui/text';
import { openSnapshotDiff } from './diff-editor';

export function describeSnapshot({ id, at, skipped }: SnapshotInfo): string {
  return joinParts(moment(at), id.slice(0, 8), skipped.length > 0 && `${count(skipped.length, 'file')} left out`);
}

async function snapshotItems({ backend }: Services, thread: string): Promise<(vscode.QuickPickItem & { id: string })[]> {
  const { snapshots } = await backend.call('thread/get', { thread });
  return snapshots
    .toReversed()
    .map((snapshot) => ({ label: asLabel(snapshot.label), description: describeSnapshot(snapshot), id: snapshot.id }));
}

export function pickSnapshot(services: Services, thread: string, placeHolder: string): Promise<{ id: string }> {
  return answered(vscode.window.showQuickPick(snapshotItems(services, thread), { placeHolder, matchOnDescription: true }));
}

async function showDiff(
  { backend }: Services,
  thread: ThreadSummary,
  title: string,
  ends: { from: string; to?: string },
  path?: string,
): Promise<void> {
  const diff = await backend.call('snapshot/diff', { thread: thread.id, ...ends });
  if (diff.files.length === 0) throw new OffshootError('NOTHING_TO_DO', `No file differs: ${title}.`);
  await openSnapshotDiff({ project: thread.project, title, ...diff }, path);
}

export function registerTimeline(services: Services): void {
  const { commands } = services;
  commands.registerForThread(
    'showSnapshotDiff',
    (thread, { from, to, title = 'Snapshots', path }) => from && showDiff(services, thread, title, { from, to }, path),
  );

  commands.registerForThread('compareSnapshots', async (thread, { snapshot }) => {
    const from = snapshot ?? (await pickSnapshot(services, thread.id, 'Compare which snapshot?')).id;
    const items = [{ label: 'The files now', id: undefined }, ...(await snapshotItems(services, thread.id))];
    const { id: to } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Compare it with', matchOnDescription: true }));
    await showDiff(services, thread, `${from.slice(0, 8)} ↔ ${to?.slice(0, 8) ?? 'now'}`, { from, to });
  });

  commands.registerForThread('showTimeline', async ({ id: thread }) => {
    const { id: snapshot } = await pickSnapshot(services, thread, 'Choose a snapshot to compare or restore');
    const actions = [
      { label: '$(diff) Compare with…', command: 'compareSnapshots' },
      { label: '$(discard) Restore Files to Here', command: 'restore' },
      { label: '$(file) Restore One File…', command: 'restoreFile' },
    ] as const;
    const { command } = await answered(vscode.window.showQuickPick(actions, { placeHolder: `Snapshot ${snapshot.slice(0, 8)}` }));
    await commands.run(command, { thread, snapshot });
  });
}
