import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileChange } from '../../server/protocol/changesets';
import { allTabs, isThreadTab } from '../ui/editors';
import { emptyUri, snapshotUri } from './snapshot-files';

/** The multi-file diff editor loads all of its files before it paints any. */
export const FILES_AT_ONCE = 100;
/** With some sixty added or deleted files it goes blank, having disposed of the empty sides that it made itself. */
const MOST_ONE_SIDED = 25;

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

function withBothSides({ originalUri, modifiedUri }: DiffSides): DiffSides {
  return {
    originalUri: originalUri ?? (modifiedUri && emptyUri(modifiedUri)),
    modifiedUri: modifiedUri ?? (originalUri && emptyUri(originalUri)),
  };
}

/** Unlike `vscode.changes`, this takes a URI for the editor itself, which its title bar's commands receive. */
export async function openMultiDiff(multiDiffSourceUri: vscode.Uri, title: string, sides: DiffSides[]): Promise<void> {
  const oneSided = sides.filter(({ originalUri, modifiedUri }) => !originalUri || !modifiedUri);
  const resources = oneSided.length > MOST_ONE_SIDED ? sides.map(withBothSides) : sides;
  try {
    await vscode.commands.executeCommand('_workbench.openMultiDiffEditor', { multiDiffSourceUri, title, resources });
  } catch (error) {
    const closedWhileLoading = (error as Error).message.includes('has been disposed');
    if (!closedWhileLoading) throw error;
  }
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
  if (isThreadTab(vscode.window.tabGroups.activeTabGroup.activeTab)) await focusColumn(activeColumn() + 1);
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
    sidesOf(
      file,
      (path) => snapshotUri({ project, snapshot: from, path }),
      (path) => snapshotUri({ project, snapshot: to, path }),
    );
  await leaveThreadTab();
  const chosen = files.find(({ path }) => path === only);
  if (chosen) return openFileDiff(sides(chosen), `${posix.basename(chosen.path)} (${title})`);
  const cut = files.length > FILES_AT_ONCE ? `, the first of ${files.length} files` : '';
  await openMultiDiff(
    vscode.Uri.from({ scheme: 'offshoot-diff', path: `/${from}/${to}` }),
    title + cut,
    files.slice(0, FILES_AT_ONCE).map(sides),
  );
}
