import { basename } from 'node:path';
import * as vscode from 'vscode';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { ProjectInfo } from '../../server/protocol/projects';
import type { NewThread } from '../../server/protocol/requests';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { answered, confirm } from '../ui/dialogs';
import { pathInside, realPath } from '../ui/editors';
import { pickProject } from '../ui/pick-project';
import { withProgress } from '../ui/progress';
import { asLabel } from '../ui/text';
import { prepareFirstThread } from './first-thread';

async function pickScope({ name, repository }: ProjectInfo): Promise<NewThread['scope']> {
  const items = [
    { label: `$(folder) Only ${asLabel(name)}`, detail: 'The tree is a copy of this folder.', scope: 'folder' as const },
    {
      label: `$(repo) The Whole Repository, ${asLabel(basename(repository ?? ''))}`,
      detail: 'The tree is a git worktree, and the agent starts in this folder of it. To always do so, set threads.scope.',
      scope: 'repository' as const,
    },
  ];
  return (
    await answered(vscode.window.showQuickPick(items, { placeHolder: 'This folder is part of a repository. What should the thread get?' }))
  ).scope;
}

async function pickFiles(project: string, why: string): Promise<string[]> {
  await confirm('This folder is not copied whole.', why, 'Choose Files…');
  const uris = await answered(
    vscode.window.showOpenDialog({ defaultUri: vscode.Uri.file(project), canSelectMany: true, openLabel: 'Put in the Tree' }),
  );
  return uris.map((uri) => pathInside(project, vscode.Uri.file(realPath(uri))) ?? uri.fsPath);
}

/** Asks what only the person can say, and makes the thread. */
export async function createThread(services: Services, wanted: Partial<NewThread>): Promise<ThreadSummary> {
  const { backend, focus } = services;
  const info = await backend.call('project/resolve', { path: wanted.project ?? (await pickProject(services)) });
  const request = { ...wanted, project: info.path };
  if ((request.tree ?? info.trees) === 'on') {
    if (info.threads === 0 && !(await prepareFirstThread(services, info))) throw new OffshootError('CANCELLED', 'Cancelled.');
    if (info.kind === 'subfolder' && info.scope === 'folder') request.scope = await pickScope(info);
  }
  const create = (files?: string[]): Promise<ThreadSummary> =>
    withProgress('Making a tree for the new thread', (options) => backend.call('thread/new', { ...request, files }, options));
  const thread = await create().catch(async (error: unknown) => {
    if (!isRefusal(error, 'FILES_REQUIRED')) throw error;
    return create(await pickFiles(info.path, error.message));
  });
  focus.set(thread.id);
  return thread;
}

async function pickOptions({ backend }: Services, project: string): Promise<Partial<NewThread>> {
  const places = [
    { label: '$(git-branch) In Its Own Tree', detail: 'Changes wait as a changeset until you land them.', tree: 'on' as const },
    {
      label: '$(edit) In Your Checkout',
      detail: 'An edit lands the moment it is approved. Snapshots and restore still work.',
      tree: 'off' as const,
    },
  ];
  const { tree } = await answered(
    vscode.window.showQuickPick(places, { title: 'New Thread (1/2)', placeHolder: 'Where should the thread work?' }),
  );
  const { agents, defaultAgent } = await backend.call('agents/survey', { project });
  const items = agents.map(({ id, name, remedy }) => ({
    label: asLabel(name),
    description: id === defaultAgent ? 'default' : '',
    detail: remedy && asLabel(remedy),
    id,
  }));
  const { id: agent } = await answered(vscode.window.showQuickPick(items, { title: 'New Thread (2/2)', placeHolder: 'With which agent?' }));
  return { project, tree, choice: { agent } };
}

export function registerNewThread(services: Services): void {
  const { backend, commands } = services;
  const start = async (wanted: Partial<NewThread>): Promise<string> => {
    const { id: thread } = await createThread(services, wanted);
    await commands.run('openThread', { thread });
    return thread;
  };
  commands.register('newThread', ({ project }) => start({ project }));
  commands.register('newThreadWithOptions', async ({ project }) =>
    start(await pickOptions(services, project ?? (await pickProject(services)))),
  );
  commands.register('tryShellCommand', async ({ project }) => {
    project ??= await pickProject(services);
    const typed = vscode.window.showInputBox({
      title: 'Run a shell command in a new thread',
      prompt: "It runs in the thread's own tree. You then review what it changed, and land or drop it.",
      value: 'echo Hello from a thread > hello.txt',
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : 'Type a command.'),
    });
    const text = await answered(typed);
    await backend.call('run/ask', { thread: await start({ project, tree: 'on', choice: { agent: 'shell' } }), text });
  });
}
