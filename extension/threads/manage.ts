import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { leaveThreadTab } from '../snapshots/diff-editor';
import { answered, confirm, notify } from '../ui/dialogs';
import { ifFile, pathInside } from '../ui/editors';
import { pickThread } from '../ui/pick-thread';
import { withProgress } from '../ui/progress';
import { quoted } from '../ui/text';
import { isBusy } from '../ui/thread-state';

async function openTreeFile({ tree, cwd, title }: ThreadSummary, path: string, line?: number): Promise<void> {
  const candidates = [tree.path, cwd]
    .map((folder) => vscode.Uri.file(resolve(folder, path)))
    .filter((uri) => pathInside(tree.path, uri) !== undefined);
  const file = (await Promise.all(candidates.map(ifFile))).find(Boolean);
  if (!file) throw new OffshootError('NOTHING_TO_DO', `There is no file ${path} in the tree of ${quoted(title)}.`);
  await leaveThreadTab();
  await vscode.commands.executeCommand('vscode.open', file, { selection: line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined });
}

/** The threads of a project that was moved are in no window's rail, so this looks at every project's. */
async function pickBroken({ threads }: Services): Promise<ThreadSummary> {
  await threads.load();
  const broken = threads.all.filter(({ state }) => state === 'treeMissing');
  if (broken.length === 0) throw new OffshootError('NOTHING_TO_DO', 'No tree needs repair.');
  return answered(pickThread(broken));
}

async function repair({ backend }: Services, { id, title }: ThreadSummary): Promise<void> {
  const attempt = (project?: string): Promise<unknown> =>
    withProgress('Repairing the tree', (options) => backend.call('tree/repair', { thread: id, project }, options));
  await attempt().catch(async (error: unknown) => {
    if (!isRefusal(error, 'PROJECT_MISSING')) throw error;
    await confirm('Was the project moved?', error.message, 'Find the Project…');
    const [folder] = await answered(
      vscode.window.showOpenDialog({ canSelectFiles: false, canSelectFolders: true, openLabel: 'The Project Is Here' }),
    );
    await attempt(folder?.fsPath);
  });
  notify(`The tree of ${quoted(title)} is repaired.`);
}

export function registerManaging(services: Services): void {
  const { backend, commands, projects, threads } = services;
  commands.register('switchThread', async () => {
    await Promise.all([projects.load(), threads.load()]);
    const { id: thread } = await answered(pickThread(threads.all.filter((candidate) => projects.holds(candidate))));
    await commands.run('openThread', { thread });
  });
  commands.registerForThread('renameThread', async ({ id, title: value }) => {
    const validateInput = (text: string): string | undefined => (text.trim() ? undefined : 'A thread needs a title.');
    const title = await answered(vscode.window.showInputBox({ title: 'Rename Thread', value, validateInput }));
    await backend.call('thread/update', { thread: id, title: title.trim() });
  });
  commands.registerForThread('stop', ({ id }) => backend.call('run/cancel', { thread: id }), {
    only: { where: isBusy, otherwise: 'No thread is running.' },
  });
  commands.registerForThread('openTreeFile', (thread, { path, line }) => path && openTreeFile(thread, path, line));
  commands.register('repairTree', async ({ thread }) => repair(services, await (thread ? threads.require(thread) : pickBroken(services))));
}
