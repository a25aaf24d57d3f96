import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { answered, notify } from '../ui/dialogs';
import { pickProject } from '../ui/pick-project';
import { withProgress } from '../ui/progress';
import { asLabel } from '../ui/text';

export function registerLocalServer(services: Services): void {
  const { backend, commands } = services;
  commands.register('useLocalServer', async ({ project }) => {
    project ??= await pickProject(services);
    const typed = vscode.window.showInputBox({
      title: 'Use a local model server',
      prompt: 'The address of an OpenAI-compatible server, such as Ollama or LM Studio.',
      value: 'http://localhost:11434/v1',
      ignoreFocusOut: true,
      validateInput: (text) => (/^https?:\/\/\S+$/.test(text.trim()) ? undefined : 'Give an address that starts with http:// or https://.'),
    });
    const baseUrl = (await answered(typed)).trim();
    const models = await withProgress(`Asking ${baseUrl} for its models`, (options) =>
      backend.call('agents/serverModels', { baseUrl }, options),
    );
    if (models.length === 0)
      throw new OffshootError('NOTHING_TO_DO', `${baseUrl} has no models. Download one into the server, then try again.`);
    const items = models.map((model) => ({ label: asLabel(model), model }));
    const { model } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Choose a model' }));
    const { files } = await backend.call('project/save', {
      project,
      layer: 'user',
      values: { 'agents.pi.baseUrl': baseUrl, 'agents.pi.model': model },
    });
    notify(`pi now uses ${model}. It is saved in ${files.user}.`);
  });
}
