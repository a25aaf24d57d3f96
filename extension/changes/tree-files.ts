import { readlink } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { Services } from '../services/services';
import { onDisk, TREE_SCHEME } from '../ui/editors';
import { FLAT_FILE_SYSTEM } from '../ui/file-systems';

/**
 * A tree's files, as the review edits them. Under their real URIs they would show the tree's long path, go stale outside the workspace,
 * and make other extensions open the tree as a repository and load the configuration that an agent wrote there.
 */
export function registerTreeFiles({ context, threads, changesets }: Services): void {
  const { fs } = vscode.workspace;
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const linkTarget = (uri: vscode.Uri): Promise<Buffer | undefined> => readlink(onDisk(uri).fsPath, 'buffer').catch(() => undefined);
  const provider: vscode.FileSystemProvider = {
    ...FLAT_FILE_SYSTEM,
    onDidChangeFile: changed.event,
    // A link lands as a link, so it shows as its target's path and is not written through.
    async stat(uri) {
      const [stat, target] = await Promise.all([fs.stat(onDisk(uri)), linkTarget(uri)]);
      return target ? { ...stat, type: vscode.FileType.File, size: target.length, permissions: vscode.FilePermission.Readonly } : stat;
    },
    readFile: async (uri) => (await linkTarget(uri)) ?? fs.readFile(onDisk(uri)),
    writeFile: (uri, content) => fs.writeFile(onDisk(uri), content),
  };
  context.subscriptions.push(vscode.workspace.registerFileSystemProvider(TREE_SCHEME, provider, { isCaseSensitive: true }));

  changesets.onDidChange((id) => {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === TREE_SCHEME && threads.locate(uri)?.thread.id === id);
    if (open.length > 0) changed.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  });
}
