import * as vscode from 'vscode';
import { realPath, unsavedDocuments } from '../ui/editors';
import type { Connection } from './connection';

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
