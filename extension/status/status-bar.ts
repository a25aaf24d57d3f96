import * as vscode from 'vscode';
import type { ThreadSummary, TreeStatus } from '../../server/protocol/threads';
import { menuCommand } from '../services/commands';
import type { Services } from '../services/services';
import { soon } from '../ui/debounce';
import { joinParts } from '../ui/file-changes';
import { asLabel, count, quoted } from '../ui/text';
import { hasOwnTree } from '../ui/thread-state';

function gitState(status: TreeStatus | null): string {
  if (!status) return '';
  return asLabel(
    `${status.branch ?? status.head?.slice(0, 8) ?? ''}${status.dirty > 0 ? '*' : ''}${status.ahead > 0 ? ` ${status.ahead}↑` : ''}`,
  );
}

function tooltip({ title, tree }: ThreadSummary, status: TreeStatus | null): string {
  const git = status && `${count(status.dirty, 'uncommitted file')}, ${count(status.ahead, 'commit')} of its own`;
  return [`Edits of ${quoted(title)} land in ${tree.path}`, git, 'Click for what this thread built'].filter(Boolean).join('\n');
}

/** Says where the focused thread's edits land. */
export function registerStatusBar({ context, backend, focus, changesets, log }: Services): void {
  const item = vscode.window.createStatusBarItem('tree', vscode.StatusBarAlignment.Left, 1);
  item.name = 'Offshoot Thread';
  context.subscriptions.push(item);
  let known: { thread: string; status: TreeStatus | null } | undefined;

  const draw = (): void => {
    const { thread } = focus;
    if (!thread) return item.hide();
    const status = known?.thread === thread.id ? known.status : null;
    const own = hasOwnTree(thread);
    const trouble = (thread.state === 'archived' && 'archived') || (thread.state === 'treeMissing' && 'missing');
    item.text = joinParts(own ? '$(shield) own tree, not your checkout' : '$(edit) your checkout', trouble || gitState(status));
    item.backgroundColor = own ? undefined : new vscode.ThemeColor('statusBarItem.warningBackground');
    item.tooltip = tooltip(thread, status);
    item.command = menuCommand('showBuilt', { thread: thread.id });
    item.show();
  };
  const readGit = soon(() => {
    const { thread } = focus;
    if (!thread || thread.state === 'archived') return;
    backend.call('tree/status', { thread: thread.id }).then(
      (status) => {
        known = { thread: thread.id, status };
        draw();
      },
      (error: Error) => log.warn(`The git state of ${thread.id} could not be read: ${error.message}`),
    );
  }, 300);

  focus.onDidChange(draw);
  focus.onDidChange(readGit);
  changesets.onDidChange((thread) => thread === focus.thread?.id && readGit());
}
