import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import { withAttachment } from '../../server/protocol/webview';
import { Panels, tabTitleOf } from '../pages/panels';
import { feedThread } from '../pages/thread-feed';
import type { Services } from '../services/services';
import { pickThread } from '../ui/pick-thread';
import { withProgress } from '../ui/progress';
import { Drafts } from './drafts';
import { attachmentOf, trackSelection } from './selection';

export function registerThreadTabs(services: Services): void {
  const { backend, commands, context, focus, threads } = services;
  const drafts = new Drafts(services);
  const tabs = new Panels(services, 'thread', {
    title: ({ thread }) => tabTitleOf(services, thread),
    threads: ({ thread }) => [thread],
    activated: ({ thread }) => focus.set(thread),
    actions: ({ thread }, panel) => ({
      ...feedThread(services, panel, thread),
      loadDraft: () => drafts.load(thread),
      saveDraft: (draft) => drafts.save(thread, draft),
      editorSelection: () => lastSelection(),
    }),
  });
  const lastSelection = trackSelection(context.subscriptions, () => tabs.sendAll('selectionChanged', null));

  async function chooseThread(): Promise<ThreadSummary | undefined> {
    await threads.load();
    if (threads.all.length === 0) throw new OffshootError('NOTHING_TO_DO', 'There is no thread yet. Start one with Offshoot: New Thread.');
    return pickThread(threads.all);
  }

  commands.register('openThread', async ({ thread: given }) => {
    const summary = given ? await threads.require(given) : await chooseThread();
    if (!summary) return;
    const { id: thread, state } = summary;
    tabs.open({ page: 'thread', thread });
    if (state === 'archived') await withProgress('Rebuilding the tree', (options) => backend.call('thread/prepare', { thread }, options));
  });

  commands.register('addSelection', async ({ thread: given }) => {
    const editor = vscode.window.activeTextEditor;
    const attachment = editor?.document.uri.scheme === 'file' ? attachmentOf(editor) : lastSelection();
    if (!attachment) throw new OffshootError('NOTHING_TO_DO', 'Select some text in a saved file first.');
    const thread = given ?? (focus.thread ?? (await chooseThread()))?.id;
    if (!thread) return;
    const draft = withAttachment(await drafts.load(thread), attachment);
    await drafts.save(thread, draft);
    tabs.open({ page: 'thread', thread }, vscode.ViewColumn.Beside).send('draft', draft);
  });
}
