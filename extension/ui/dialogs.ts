import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import { asMessage } from './text';

/** Ends the command quietly when the person dismissed a pick, an input box or a dialog. */
export async function answered<T>(asking: Thenable<T | undefined>): Promise<T> {
  const answer = await asking;
  if (answer === undefined) throw new OffshootError('CANCELLED', 'Cancelled.');
  return answer;
}

/** A modal dialog. It gives the button that was pressed, and ends the command on Cancel. */
export function confirm<Button extends string>(question: string, detail: string, ...buttons: Button[]): Promise<Button> {
  return answered(vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons));
}

export type Actions = Record<string, () => unknown>;

/** A notification that nothing waits for. Its actions should be commands, which report their own failures. */
export function notify(message: string, actions: Actions = {}, level: 'info' | 'warning' | 'error' = 'info'): void {
  const show = {
    info: vscode.window.showInformationMessage,
    warning: vscode.window.showWarningMessage,
    error: vscode.window.showErrorMessage,
  }[level];
  void show(asMessage(message), ...Object.keys(actions)).then((chosen) => chosen && actions[chosen]?.());
}
