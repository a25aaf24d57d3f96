import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { Connection } from '../backend/connection';
import type { Services } from '../services/services';
import { answered, notify } from '../ui/dialogs';
import { pickProject } from '../ui/pick-project';

const SECRET = 'apiKeys';

type Keys = Record<string, string>;

/** Keys live in the editor's secret storage, and in the backend's memory while this window is connected. */
export function registerApiKeys(services: Services, connection: Connection): void {
  const { context, backend, commands, projects } = services;
  const read = async (): Promise<Keys> => JSON.parse((await context.secrets.get(SECRET)) ?? '{}') as Keys;
  const report = (): void => void commands.reporting(async () => connection.tell({ keys: await read() }));
  const store = async (keys: Keys): Promise<void> => {
    await context.secrets.store(SECRET, JSON.stringify(keys));
    connection.tell({ keys });
  };
  context.subscriptions.push(context.secrets.onDidChange(report));
  report();

  commands.register('setApiKey', async ({ provider }) => {
    const project = (await projects.load())[0]?.path ?? (await pickProject(services));
    const { providers } = await backend.call('agents/survey', { project });
    const items = providers.map(({ id, name, hasKey }) => ({ id, label: name, description: hasKey ? 'has a key' : undefined }));
    const chosen =
      items.find(({ id }) => id === provider) ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Whose API key?' })));
    const key = await answered(
      vscode.window.showInputBox({
        title: `${chosen.label} API key`,
        prompt: "It is kept in VS Code's secret storage.",
        password: true,
        ignoreFocusOut: true,
        validateInput: (text) =>
          /^[\x21-\x7e]+$/.test(text.trim()) ? undefined : 'Paste the key alone: it has no spaces or special characters.',
      }),
    );
    await store({ ...(await read()), [chosen.id]: key.trim() });
    notify(`The ${chosen.label} key is stored.`);
  });

  commands.register('removeApiKey', async () => {
    const keys = await read();
    if (Object.keys(keys).length === 0) throw new OffshootError('NOTHING_TO_DO', 'Offshoot has stored no API key.');
    const provider = await answered(vscode.window.showQuickPick(Object.keys(keys), { placeHolder: 'Remove which key?' }));
    await store(Object.fromEntries(Object.entries(keys).filter(([id]) => id !== provider)));
    notify(`The ${provider} key is removed.`);
  });
}
