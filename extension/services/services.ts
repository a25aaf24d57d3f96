import type * as vscode from 'vscode';
import type { Backend } from '../../server/protocol/connection';
import type { Changesets } from './changesets';
import type { CommandRegistry } from './commands';
import type { Focus } from './focus';
import type { WorkspaceProjects } from './projects';
import type { ThreadList } from './threads';

/** It connects on the first call, and again after the backend restarts. Listeners stay through a reconnection. */
export interface LiveBackend extends Backend {
  /** Fires for every connection, the first too. Whatever was watched must be watched again. */
  readonly onDidConnect: vscode.Event<void>;
}

/** What each feature is handed. */
export interface Services {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  backend: LiveBackend;
  projects: WorkspaceProjects;
  threads: ThreadList;
  changesets: Changesets;
  focus: Focus;
  commands: CommandRegistry;
}
