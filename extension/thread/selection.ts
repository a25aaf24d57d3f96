import * as vscode from 'vscode';
import type { Attachment } from '../../server/protocol/threads';

/** The selected lines of an editor, or with none its whole file. */
export function attachmentOf({ document, selection }: vscode.TextEditor): Attachment {
  const path = document.uri.fsPath;
  if (selection.isEmpty) return { path };
  const { start, end } = selection;
  const endLine = end.character === 0 ? end.line : end.line + 1;
  return { path, selection: { startLine: start.line + 1, endLine, text: document.getText(selection) } };
}

/** Gives the last selection in a file. It has to be remembered, since no text editor is active while a thread's tab is. */
export function trackSelection(subscriptions: vscode.Disposable[], changed: () => void): () => Attachment | null {
  let selecting: vscode.TextEditor | undefined;
  const note = (editor: vscode.TextEditor | undefined): void => {
    if (editor?.document.uri.scheme !== 'file' || (editor.selection.isEmpty && !selecting)) return;
    selecting = editor.selection.isEmpty ? undefined : editor;
    changed();
  };
  note(vscode.window.activeTextEditor);
  subscriptions.push(vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => note(textEditor)));
  return () => (selecting && !selecting.document.isClosed ? attachmentOf(selecting) : null);
}
