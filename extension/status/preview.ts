import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { answered } from '../ui/dialogs';
import { asLabel, quoted } from '../ui/text';

async function pickPage({ backend }: Services, thread: string): Promise<string> {
  const { pages, title } = await backend.call('thread/get', { thread });
  const [first, ...others] = pages;
  if (!first) throw new OffshootError('NOTHING_TO_DO', `The tree of ${quoted(title)} has no HTML page in its top two levels.`);
  if (others.length === 0) return first;
  const items = pages.map((page) => ({ label: asLabel(page), page }));
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Preview which page?' }))).page;
}

/** Shows Preview in the status bar while the focused thread's tree has a page. */
function registerPreviewItem({ context, backend, focus, log }: Services): void {
  const item = vscode.window.createStatusBarItem('preview', vscode.StatusBarAlignment.Left, 0.9);
  Object.assign(item, {
    name: 'Offshoot Preview',
    text: '$(open-preview) Preview',
    tooltip: "Preview a page of the thread's tree",
    command: 'offshoot.preview',
  });
  context.subscriptions.push(item);
  let watched: string | undefined;

  const draw = (thread: string, pages: string[]): void => {
    if (thread !== watched) return;
    if (pages.length > 0) item.show();
    else item.hide();
  };
  const follow = (): void => {
    const thread = focus.thread?.id;
    if (thread === watched) return;
    const warn = (error: Error): void => log.warn(`Following the focused thread's pages: ${error.message}`);
    if (watched) backend.call('thread/unwatch', { thread: watched }).catch(warn);
    watched = thread;
    item.hide();
    if (thread) backend.call('thread/watch', { thread }).then(({ pages }) => draw(thread, pages), warn);
  };

  focus.onDidChange(follow);
  backend.on('thread/event', ({ thread, event }) => event.type === 'pages' && draw(thread, event.pages));
  backend.onDidConnect(() => {
    watched = undefined;
    follow();
  });
}

export function registerPreview(services: Services): void {
  registerPreviewItem(services);
  services.commands.registerForThread('preview', async ({ id: thread }, { page }) => {
    const { url } = await services.backend.call('tree/preview', { thread, page: page ?? (await pickPage(services, thread)) });
    // When VS Code is remote this forwards the port. Some hosts answer with a path of their own and drop the page's.
    const { origin, pathname } = new URL(url);
    const reachable = vscode.Uri.joinPath(await vscode.env.asExternalUri(vscode.Uri.parse(`${origin}/`)), decodeURIComponent(pathname));
    await vscode.commands.executeCommand('simpleBrowser.api.open', reachable, { viewColumn: vscode.ViewColumn.Beside });
  });
}
