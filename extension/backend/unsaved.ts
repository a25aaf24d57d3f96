import { realpathSync } from 'node:fs';
import * as vscode from 'vscode';
import { onDisk, unsavedDocuments } from '../ui/editors';
import type { Connection } from './connection';

/** The backend knows projects by their real paths, and a workspace may be opened through a link. */
export function realPath(uri: vscode.Uri): string {
  const { fsPath } = onDisk(uri);
  try {
    return realpathSync.native(fsPath);
  } catch {
    return fsPath; // deleted on disk, and still open
  }
}

/** Keeps the backend told of unsaved editors, so that no client lands or restores over one. */
export function reportUnsaved(connection: Connection): vscode.Disposable {
  let reported = '';
  const report = (): void => {
    const uris = unsavedDocuments().map(({ uri }) => uri);
    if (uris.join() === reported) return;
    reported = uris.join();
    connection.tell({ unsaved: uris.map(realPath) });
  };
  report();
  const { workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onDidOpenTextDocument(report),
    workspace.onDidChangeTextDocument(report),
    workspace.onDidSaveTextDocument(report),
    workspace.onDidCloseTextDocument(report),
    workspace.onDidChangeNotebookDocument(report),
    workspace.onDidSaveNotebookDocument(report),
    workspace.onDidCloseNotebookDocument(report),
  );
}
