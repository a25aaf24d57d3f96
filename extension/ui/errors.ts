import * as vscode from 'vscode';
import { toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import { asMessage } from './text';

interface Remedy {
  title: string;
  apply(): unknown;
}

function remedyFor({ code, file, line = 1 }: ErrorBody, log: vscode.LogOutputChannel): Remedy | undefined {
  const command = (title: string, id: string): Remedy => ({ title, apply: () => vscode.commands.executeCommand(id) });
  switch (code) {
    case 'INVALID_CONFIG': {
      if (!file) return undefined;
      const selection = new vscode.Range(line - 1, 0, line - 1, 0);
      return { title: 'Open File', apply: () => vscode.window.showTextDocument(vscode.Uri.file(file), { selection }) };
    }
    case 'GIT_MISSING':
      return { title: 'Get Git', apply: () => vscode.env.openExternal(vscode.Uri.parse('https://git-scm.com/downloads')) };
    case 'NO_MODEL':
      return command('Set API Key', 'offshoot.setApiKey');
    case 'DISK_FULL':
      return command('Show Storage', 'offshoot.showStorage');
    case 'TREE_MISSING':
    case 'PROJECT_MISSING':
      return command('Repair Tree', 'offshoot.repairTree');
    case 'INTERNAL':
    case 'BACKEND_UNAVAILABLE':
      return { title: 'Show Log', apply: () => log.show() };
    default:
      return undefined;
  }
}

/** Shows a failure, with a button for its remedy where there is one. A cancellation shows nothing. */
export async function showError(error: unknown, log: vscode.LogOutputChannel): Promise<void> {
  const body = toErrorBody(error);
  if (body.code === 'CANCELLED') return;
  log.error(body.code, body.code === 'INTERNAL' ? error : body.message);
  const remedy = remedyFor(body, log);
  const show = body.code === 'NOTHING_TO_DO' ? vscode.window.showInformationMessage : vscode.window.showErrorMessage;
  const chosen = await show(asMessage(body.message), ...(remedy ? [remedy] : []));
  await chosen?.apply();
}
