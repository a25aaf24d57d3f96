import * as vscode from 'vscode';
import type { Services } from '../services/services';
import { soon } from '../ui/debounce';
import { notify } from '../ui/dialogs';
import { pathInside, realPath } from '../ui/editors';

const SETTINGS_FILES = '**/{.offshoot/config.json,.offshoot/config.local.json,.worktreeinclude}';

/** A settings file that was edited by hand or came with a pull does not count yet, and the person should not have to guess that. */
export function registerApprovalReminders({ context, projects, commands }: Services): void {
  const watcher = vscode.workspace.createFileSystemWatcher(SETTINGS_FILES);
  const reload = soon(() => projects.all.length > 0 && void commands.reporting(() => projects.reload()));
  const remind = async (document: vscode.TextDocument): Promise<void> => {
    if (vscode.languages.match({ scheme: 'file', pattern: SETTINGS_FILES }, document) === 0) return;
    const file = vscode.Uri.file(realPath(document.uri));
    const project = (await projects.reload()).find(
      ({ path, awaitsApproval }) => awaitsApproval && pathInside(path, file) !== undefined,
    )?.path;
    if (project)
      notify('These settings count once you have approved this version.', {
        Review: () => commands.run('showProjectSettings', { project }),
      });
  };
  context.subscriptions.push(
    watcher,
    watcher.onDidCreate(reload),
    watcher.onDidChange(reload),
    watcher.onDidDelete(reload),
    vscode.workspace.onDidSaveTextDocument((document) => commands.reporting(() => remind(document))),
  );
}
