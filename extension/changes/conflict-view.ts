import * as vscode from 'vscode';
import type { Conflict } from '../../server/protocol/errors';
import { FILES_AT_ONCE, focusColumn, openMultiDiff, tabsLabelled, type DiffSides } from '../snapshots/diff-editor';
import { snapshotUri } from '../snapshots/snapshot-files';
import { fileIn, ifFile } from '../ui/editors';

export const CONFLICT_SCHEME = 'offshoot-conflict';

export interface ConflictView {
  project: string;
  checkout: string;
  /** The snapshot that the checkout was expected to match, and the one that was to be written. */
  expected: string;
  incoming: string;
  incomingTitle: string;
  /** The thread to offer Update and Review for. */
  thread?: string;
  conflicts: Conflict[];
}

export async function closeConflictView(): Promise<void> {
  await vscode.window.tabGroups.close(tabsLabelled(/^Conflict: /));
}

/** Two editors side by side, each with one side's changes to the files that both have changed. */
export async function showConflicts({
  project,
  checkout,
  expected,
  incoming,
  incomingTitle,
  thread,
  conflicts,
}: ConflictView): Promise<void> {
  const stored = (snapshot: string, path: string): vscode.Uri => snapshotUri({ project, snapshot, path }, checkout);
  const open = async (side: string, title: string, after: (path: string) => vscode.Uri): Promise<void> => {
    const sides = await Promise.all(
      conflicts.slice(0, FILES_AT_ONCE).map(async ({ path }): Promise<DiffSides> => ({
        originalUri: await ifFile(stored(expected, path)),
        modifiedUri: await ifFile(after(path)),
      })),
    );
    const source = vscode.Uri.from({
      scheme: thread ? CONFLICT_SCHEME : 'offshoot-diff',
      path: `/${incoming}/${side}`,
      query: JSON.stringify({ thread }),
    });
    await openMultiDiff(
      source,
      `Conflict: ${title}`,
      sides.filter(({ originalUri, modifiedUri }) => originalUri ?? modifiedUri),
    );
  };
  await closeConflictView();
  await focusColumn(1);
  await open('yours', 'your changes', (path) => fileIn(checkout, path));
  await focusColumn(2);
  await open('incoming', incomingTitle, (path) => stored(incoming, path));
}
