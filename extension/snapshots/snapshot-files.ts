import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import type { Services } from '../services/services';
import { fileIn } from '../ui/editors';
import { FLAT_FILE_SYSTEM } from '../ui/file-systems';

export const SNAPSHOT_SCHEME = 'offshoot-snapshot';

export interface SnapshotFile {
  project: string;
  snapshot: string;
  path: string;
  /** Set on the base side of a thread's changeset, which takes comments. */
  baseOf?: string;
}

/** The diff editor takes two sides with different paths for a rename, so `shownIn` is the folder of the other side. */
export function snapshotUri(file: SnapshotFile, shownIn = '/'): vscode.Uri {
  return fileIn(shownIn, file.path).with({ scheme: SNAPSHOT_SCHEME, query: JSON.stringify(file) });
}

/** An empty file with the same path as `other`. */
export function emptyUri(other: vscode.Uri): vscode.Uri {
  return other.with({ scheme: SNAPSHOT_SCHEME, query: '' });
}

export function snapshotFileOf(uri: vscode.Uri): SnapshotFile | undefined {
  return uri.query ? (JSON.parse(uri.query) as SnapshotFile) : undefined;
}

/** A file system rather than a text provider, so that VS Code itself decodes the bytes and shows images. */
export function registerSnapshotFiles({ context, backend }: Services): void {
  const contents = new LRUCache<string, Uint8Array, vscode.Uri>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: (bytes) => bytes.length + 1024,
    async fetchMethod(_key, _stale, { context: uri }) {
      const named = snapshotFileOf(uri);
      if (!named) return new Uint8Array();
      const { project, snapshot, path } = named;
      const file = await backend.call('snapshot/read', { project, snapshot, path });
      if (!file) throw vscode.FileSystemError.FileNotFound(uri);
      return Buffer.from(file.base64, 'base64');
    },
    ignoreFetchAbort: true,
  });
  const readFile = (uri: vscode.Uri): Promise<Uint8Array> => contents.forceFetch(uri.toString(), { context: uri });
  const provider: vscode.FileSystemProvider = {
    ...FLAT_FILE_SYSTEM,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    readFile,
  };
  context.subscriptions.push(
    vscode.workspace.registerFileSystemProvider(SNAPSHOT_SCHEME, provider, { isReadonly: true, isCaseSensitive: true }),
  );
}
