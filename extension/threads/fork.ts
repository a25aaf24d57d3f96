import * as vscode from 'vscode';
import type { AgentChoice } from '../../server/protocol/agents';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { answered } from '../ui/dialogs';
import { withProgress } from '../ui/progress';
import { asLabel } from '../ui/text';

type Way = Partial<AgentChoice>;

async function wantsNewerContext(files: string[]): Promise<boolean> {
  const items = [
    { label: "Take the Checkout's Newer Files", detail: asLabel(files.join(', ')), take: true },
    { label: 'Keep Them as They Were', detail: 'The fork starts under the same conditions as that prompt.', take: false },
  ];
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: "Your checkout's context files are newer than the fork's" })))
    .take;
}

async function fork({ backend, commands }: Services, from: { thread: string; prompt?: number; now?: boolean }): Promise<void> {
  const { newerContext } = await backend.call('thread/forkPreview', from);
  const takeContext = newerContext.length > 0 && (await wantsNewerContext(newerContext));
  const { id: thread } = await withProgress('Forking', (options) => backend.call('thread/fork', { ...from, takeContext }, options));
  await commands.run('openThread', { thread });
}

async function pickWays({ backend, log }: Services, thread: ThreadSummary): Promise<Way[]> {
  const [{ agents }, offer] = await withProgress('Looking for agents and models', (options) =>
    Promise.all([
      backend.call('agents/survey', { project: thread.project }, options),
      backend.call('thread/prepare', { thread: thread.id }, options).catch((error: Error) => log.warn(error.message)), // the other agents can still serve
    ]),
  );
  const items = agents
    .filter(({ ready, kind }) => ready && (kind === 'pi' || kind === 'acp'))
    .flatMap(({ id: agent, name }): (vscode.QuickPickItem & { way: Way })[] =>
      offer?.agent === agent && offer.models.length > 0
        ? offer.models.map((model) => ({ label: asLabel(model.name), description: asLabel(name), way: { agent, model: model.id } }))
        : [{ label: asLabel(name), way: { agent } }],
    );
  if (items.length < 2)
    throw new OffshootError('NO_MODEL', 'Try Several Ways needs two agents or models. Set an API key, or install another agent.');
  for (let placeHolder = 'Choose the agents or models to try'; ; placeHolder = 'Choose at least two') {
    const chosen = await answered(
      vscode.window.showQuickPick(items, { title: 'Try Several Ways', placeHolder, canPickMany: true, matchOnDescription: true }),
    );
    if (chosen.length >= 2) return chosen.map(({ way }) => way);
  }
}

export function registerForks(services: Services): void {
  const { backend, commands } = services;
  commands.registerForThread('fork', ({ id }, { prompt }) => fork(services, { thread: id, prompt }));
  commands.registerForThread('forkNow', ({ id }) => fork(services, { thread: id, now: true }));
  commands.registerForThread('trySeveralWays', async (thread, { text, attachments, ways }) => {
    const validateInput = (typed: string): string | undefined => (typed.trim() ? undefined : 'Type a prompt.');
    const request = {
      thread: thread.id,
      attachments,
      ways: ways ?? (await pickWays(services, thread)),
      text:
        text ||
        (await answered(
          vscode.window.showInputBox({
            title: 'Try Several Ways',
            prompt: 'The prompt for every fork.',
            validateInput,
            ignoreFocusOut: true,
          }),
        )),
    };
    const forks = await withProgress('Forking', (options) => backend.call('thread/tryWays', request, options));
    await commands.run('compare', { threads: forks.map(({ id }) => id) });
  });
}
