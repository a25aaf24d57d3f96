import { realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';

export function fileIn(folder: string, path: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(folder), path);
}

export const TREE_SCHEME = 'offshoot-tree';

export function treeUri(tree: string, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: TREE_SCHEME, path: `/${path}`, query: tree });
}

/** The real file behind a tree's URI; any other URI as it is. */
export function onDisk(uri: vscode.Uri): vscode.Uri {
  return uri.scheme === TREE_SCHEME ? fileIn(uri.query, uri.path) : uri;
}

/** The backend knows projects by their real paths, and a workspace may be opened through a link. */
export function realPath(uri: vscode.Uri): string {
  const { fsPath } = onDisk(uri);
  try {
    return realpathSync.native(fsPath);
  } catch {
    return fsPath; // deleted on disk, and still open
  }
}

/** The path from `folder` to `uri`, with `/`; undefined when it lies outside. */
export function pathInside(folder: string, uri: vscode.Uri): string | undefined {
  const { scheme, fsPath } = onDisk(uri);
  const route = relative(folder, fsPath);
  const steps = route.split(sep);
  return scheme !== 'file' || steps[0] === '..' || isAbsolute(route) ? undefined : steps.join('/');
}

export async function ifFile(uri: vscode.Uri): Promise<vscode.Uri | undefined> {
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  return stat && stat.type & vscode.FileType.File ? uri : undefined;
}

export function unsavedDocuments(): (vscode.TextDocument | vscode.NotebookDocument)[] {
  return [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].filter(
    ({ isDirty, uri }) => isDirty && onDisk(uri).scheme === 'file',
  );
}

export async function saveDocuments(chosen: (uri: vscode.Uri) => boolean): Promise<void> {
  for (const document of unsavedDocuments().filter(({ uri }) => chosen(uri))) {
    const saved = await document.save();
    if (!saved && document.isDirty)
      throw new OffshootError('UNSAVED_CHANGES', `${document.uri.fsPath} could not be saved. Save or revert it, then try again.`);
  }
}

export function saveEditsIn(folder: string): Promise<void> {
  return saveDocuments((uri) => pathInside(folder, uri) !== undefined);
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function isThreadTab(tab: vscode.Tab | undefined): boolean {
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith('offshoot.thread');
}
