import * as vscode from 'vscode';
import type { MergeConflict } from '../../server/protocol/changesets';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { emptyUri, snapshotUri } from '../snapshots/snapshot-files';
import { answered, notify } from '../ui/dialogs';
import { ifFile, treeUri } from '../ui/editors';
import { asLabel, count, quoted } from '../ui/text';
import type { Reviews } from './review';

const WHY = {
  text: 'both changed the same lines',
  binary: 'both changed this binary file',
  deleted: 'one changed it and the other deleted it',
  blocked: 'a file stands where a folder must go',
};

const CONFLICTED = {
  only: { where: ({ changes }: ThreadSummary) => Boolean(changes?.unresolved.length), otherwise: 'No thread has a conflict to resolve.' },
};

async function openMergeEditor({ project, tree }: ThreadSummary, { path, base, checkout, thread }: MergeConflict): Promise<void> {
  const side = (snapshot: string): vscode.Uri => snapshotUri({ project, snapshot, path });
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: (await ifFile(side(base))) ?? emptyUri(side(base)),
    input1: { uri: side(checkout), title: 'Your checkout' },
    input2: { uri: side(thread), title: 'The thread' },
    output: treeUri(tree.path, path),
  });
}

export function registerMerging(services: Services, reviews: Reviews): void {
  const { backend, commands, threads } = services;

  const carryOn = async (thread: ThreadSummary, left: MergeConflict[]): Promise<void> => {
    if (left.length === 0) await reviews.open(thread);
    else
      notify(`${count(left.length, 'conflict')} left.`, { 'Resolve Next': () => commands.run('resolveConflicts', { thread: thread.id }) });
  };

  const settle = async (thread: ThreadSummary, path: string, take: 'thread' | 'checkout' | 'asIs'): Promise<void> =>
    carryOn(thread, await backend.call('changeset/resolve', { thread: thread.id, path, take }));

  const resolve = async (thread: ThreadSummary, conflict: MergeConflict): Promise<void> => {
    const ways = [
      ...(conflict.why === 'text' ? [{ label: '$(git-merge) Open the Merge Editor', run: () => openMergeEditor(thread, conflict) }] : []),
      { label: '$(sparkle) Ask the Agent to Resolve', run: () => commands.run('askAgentToResolve', { thread: thread.id }) },
      { label: "$(arrow-left) Keep Your Checkout's Version", run: () => settle(thread, conflict.path, 'checkout') },
      { label: "$(arrow-right) Keep the Thread's Version", run: () => settle(thread, conflict.path, 'thread') },
      { label: "$(check) Accept the Tree's File as It Is", run: () => settle(thread, conflict.path, 'asIs') },
    ];
    await (await answered(vscode.window.showQuickPick(ways, { placeHolder: `${conflict.path}: ${WHY[conflict.why]}` }))).run();
  };

  commands.registerForThread(
    'resolveConflicts',
    async (thread, { path }) => {
      const conflicts = await backend.call('changeset/conflicts', { thread: thread.id });
      if (conflicts.length === 0) throw new OffshootError('NOTHING_TO_DO', `${quoted(thread.title)} has no conflict to resolve.`);
      const items = conflicts.map((conflict) => ({ label: asLabel(conflict.path), description: WHY[conflict.why], conflict }));
      const named = conflicts.length === 1 ? conflicts[0] : conflicts.find((conflict) => conflict.path === path);
      await resolve(thread, named ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Resolve which file?' }))).conflict);
    },
    CONFLICTED,
  );

  commands.registerForThread(
    'askAgentToResolve',
    async ({ id: thread }) => {
      await commands.run('openThread', { thread });
      await backend.call('run/resolveConflicts', { thread });
    },
    CONFLICTED,
  );

  commands.registerNative('completeMerge', async (result: vscode.Uri) => {
    const found = threads.locate(result);
    if (!found) throw new OffshootError('NOT_FOUND', `${result.fsPath} is not in a thread's tree.`);
    const { thread, path } = found;
    const { successful } = await vscode.commands.executeCommand<{ successful: boolean }>('mergeEditor.acceptMerge');
    if (!successful) return;
    const conflicts = await backend.call('changeset/conflicts', { thread: thread.id });
    // The backend clears a conflict whose markers are gone, so only what is left needs a word.
    if (conflicts.some((conflict) => conflict.path === path)) await settle(thread, path, 'asIs');
    else await carryOn(thread, conflicts);
  });
}
