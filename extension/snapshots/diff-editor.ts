import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileChange } from '../../server/protocol/changesets';
import { allTabs } from '../ui/editors';
import { snapshotUri } from './snapshot-files';

/** The multi-file diff editor loads all of its files before it paints any. */
export const FILES_AT_ONCE = 150;

export interface DiffSides {
  originalUri: vscode.Uri | undefined;
  modifiedUri: vscode.Uri | undefined;
}

export function sidesOf(file: FileChange, before: (path: string) => vscode.Uri, after: (path: string) => vscode.Uri): DiffSides {
  return {
    originalUri: file.status === 'added' ? undefined : before(file.oldPath ?? file.path),
    modifiedUri: file.status === 'deleted' ? undefined : after(file.path),
  };
}

/** Unlike `vscode.changes`, this takes a URI for the editor itself, which its title bar's commands receive. */
export async function openMultiDiff(multiDiffSourceUri: vscode.Uri, title: string, resources: DiffSides[]): Promise<void> {
  await vscode.commands.executeCommand('_workbench.openMultiDiffEditor', { multiDiffSourceUri, title, resources });
}

export async function openFileDiff({ originalUri, modifiedUri }: DiffSides, title: string): Promise<void> {
  if (originalUri && modifiedUri) await vscode.commands.executeCommand('vscode.diff', originalUri, modifiedUri, title);
  else await vscode.commands.executeCommand('vscode.open', originalUri ?? modifiedUri, {}, title);
}

/** The API tells nothing of a multi-file diff's tab but its label. */
export function tabsLabelled(pattern: RegExp): vscode.Tab[] {
  return allTabs().filter(({ label }) => pattern.test(label));
}

export function activeColumn(): number {
  return vscode.window.tabGroups.activeTabGroup.viewColumn;
}

/** A multi-file diff opens in the active group, so choosing its place means moving there. A group that is missing is made. */
export async function focusColumn(column: number): Promise<void> {
  const ordinal = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh'][column - 1] ?? 'Last';
  await vscode.commands.executeCommand(`workbench.action.focus${ordinal}EditorGroup`);
}

/** Keeps a thread's conversation in view. */
export async function leaveThreadTab(): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputWebview && input.viewType.endsWith('offshoot.thread')) await focusColumn(activeColumn() + 1);
}

export interface SnapshotDiff {
  project: string;
  from: string;
  to: string;
  title: string;
  files: FileChange[];
}

export async function openSnapshotDiff({ project, from, to, title, files }: SnapshotDiff, only?: string): Promise<void> {
  const sides = (file: FileChange): DiffSides =>
    sidesOf(file, (path) => snapshotUri({ project, snapshot: from, path }), (path) => snapshotUri({ project, snapshot: to, path }));
  await leaveThreadTab();
  const chosen = files.find(({ path }) => path === only);
  if (chosen) return openFileDiff(sides(chosen), `${posix.basename(chosen.path)} (${title})`);
  const cut = files.length > FILES_AT_ONCE ? `, the first of ${files.length} files` : '';
  await openMultiDiff(vscode.Uri.from({ scheme: 'offshoot-diff', path: `/${from}/${to}` }), title + cut, files.slice(0, FILES_AT_ONCE).map(sides));
}
