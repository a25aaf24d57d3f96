import { basename } from 'node:path';
import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { pickProject } from '../ui/pick-project';
import { chooseCompared } from './choose-compared';
import { Panels, tabTitleOf } from './panels';
import { feedThread } from './thread-feed';

async function openConfigFile({ backend }: Services, project: string, file: string, line = 1): Promise<void> {
  const { files, values } = await backend.call('project/settings', { project });
  if (![...Object.values(files), ...values.map((value) => value.file)].includes(file)) {
    throw new OffshootError('NOT_FOUND', `${file} is not one of this project's settings files. Open it from the Explorer.`);
  }
  await vscode.window.showTextDocument(vscode.Uri.file(file), { selection: new vscode.Range(line - 1, 0, line - 1, 0) });
}

function registerThreadPages(services: Services): void {
  const { commands, threads } = services;

  const forkPoint = new Panels(services, 'forkPoint', {
    title: ({ thread }) => `Fork Point: ${tabTitleOf(services, thread)}`,
    threads: ({ thread }) => [thread],
  });
  commands.registerForThread('showForkPoint', ({ id }) => void forkPoint.open({ page: 'forkPoint', thread: id }));

  const built = new Panels(services, 'built', {
    title: ({ thread }) => `Built: ${tabTitleOf(services, thread)}`,
    threads: ({ thread }) => [thread],
    actions: ({ thread }, panel) => ({
      ...feedThread(services, panel, thread),
      async openInNewWindow() {
        const { cwd } = await threads.require(thread);
        await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(cwd), { forceNewWindow: true });
      },
    }),
  });
  commands.registerForThread('showBuilt', ({ id }) => void built.open({ page: 'built', thread: id }));

  const compare = new Panels(services, 'compare', { title: () => 'Compare Threads', threads: (view) => view.threads });
  commands.register('compare', async ({ threads: given = [], thread }: { threads?: string[]; thread?: string }) => {
    const ids = given.length > 1 ? given : await chooseCompared(services, given[0] ?? thread);
    if (ids) compare.open({ page: 'compare', threads: ids });
  });
}

function registerProjectPages(services: Services): void {
  const { commands } = services;

  const projects = new Panels(services, 'projects', {
    title: () => 'Projects',
    actions: () => ({ workspaceFolders: () => vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [] }),
  });
  commands.register('showProjects', () => void projects.open({ page: 'projects' }));

  const settings = new Panels(services, 'projectSettings', {
    title: ({ project }) => `Project Settings: ${basename(project)}`,
    key: ({ project }) => project,
    actions: ({ project }) => ({ openConfigFile: ({ file, line }) => openConfigFile(services, project, file, line) }),
  });
  commands.register('showProjectSettings', async ({ project: given, tab }) => {
    const project = given ?? (await pickProject(services));
    if (project) settings.open({ page: 'projectSettings', project, tab });
  });

  const storage = new Panels(services, 'storage', { title: () => 'Storage' });
  commands.register('showStorage', () => void storage.open({ page: 'storage' }));
}

export function registerPages(services: Services): void {
  registerThreadPages(services);
  registerProjectPages(services);
}
