import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { homeOf } from '../server/client/home';
import { Connection } from './backend/connection';
import { reportUnsaved } from './backend/unsaved';
import { registerChanges } from './changes/changes';
import { registerCliInstall } from './cli/install';
import { registerApiKeys } from './models/api-keys';
import { relayChat, reportEditorModels } from './models/editor-models';
import { registerLocalServer } from './models/local-server';
import { registerPages } from './pages/pages';
import { Rail } from './rail/rail';
import { Changesets } from './services/changesets';
import { CommandRegistry } from './services/commands';
import { registerContextKeys } from './services/context-keys';
import { Focus } from './services/focus';
import { WorkspaceProjects } from './services/projects';
import type { Services } from './services/services';
import { ThreadList } from './services/threads';
import { registerRestore } from './snapshots/restore';
import { registerSnapshotFiles } from './snapshots/snapshot-files';
import { registerTimeline } from './snapshots/timeline';
import { registerPreview } from './status/preview';
import { registerStatusBar } from './status/status-bar';
import { Terminals } from './terminal/terminal';
import { registerThreadTabs } from './thread/tabs';
import { registerApprovalReminders } from './threads/approval';
import { registerDeleting } from './threads/delete';
import { registerForks } from './threads/fork';
import { registerManaging } from './threads/manage';
import { registerNewThread } from './threads/new-thread';

function createServices(context: vscode.ExtensionContext, log: vscode.LogOutputChannel, backend: Connection): Services {
  const { subscriptions, workspaceState } = context;
  const projects = new WorkspaceProjects(backend, log, subscriptions);
  const threads = new ThreadList(backend, log);
  const changesets = new Changesets(backend, projects, threads, log, subscriptions);
  const focus = new Focus(threads, workspaceState);
  const commands = new CommandRegistry(subscriptions, projects, threads, focus, log);
  return { context, log, backend, projects, threads, changesets, focus, commands };
}

function registerHelp({ context, commands, log }: Services): void {
  commands.register('showLog', () => log.show());
  commands.register('showWalkthrough', async () => {
    // VS Code reads extensions' walkthroughs when it first opens one, and meanwhile shows its own.
    await vscode.commands.executeCommand('workbench.action.openWalkthrough');
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', `${context.extension.id}#start`);
  });
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Offshoot', { log: true });
  const connection = new Connection(context.asAbsolutePath('dist'), log, relayChat);
  const services = createServices(context, log, connection);
  context.subscriptions.push(connection, reportUnsaved(connection), reportEditorModels(connection, log), log);

  registerContextKeys(services);
  new Rail(services);
  registerStatusBar(services);
  registerPreview(services);
  registerThreadTabs(services);
  registerPages(services);
  registerNewThread(services);
  registerApprovalReminders(services);
  registerForks(services);
  registerManaging(services);
  registerDeleting(services);
  registerSnapshotFiles(services);
  registerRestore(services);
  registerTimeline(services);
  registerChanges(services);
  new Terminals(services);
  registerApiKeys(services, connection);
  registerLocalServer(services);
  registerCliInstall(services);
  registerHelp(services);

  // Until Offshoot has been used once, no backend is started for a window that does not ask.
  if (vscode.workspace.workspaceFolders && existsSync(homeOf())) services.threads.load().catch((error: Error) => log.error(error));
}
