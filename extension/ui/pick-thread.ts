import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { ThreadSummary } from '../../server/protocol/threads';
import { asLabel } from './text';

export interface ThreadPick extends vscode.QuickPickItem {
  thread: ThreadSummary;
}

export function toThreadPick(thread: ThreadSummary): ThreadPick {
  return { label: asLabel(thread.title), description: asLabel(`${basename(thread.project)} · ${thread.id}`), thread };
}

export async function pickThread(threads: ThreadSummary[]): Promise<ThreadSummary | undefined> {
  const picked = await vscode.window.showQuickPick(threads.map(toThreadPick), { placeHolder: 'Choose a thread', matchOnDescription: true });
  return picked?.thread;
}
