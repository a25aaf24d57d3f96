import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Drafts } from '../thread/drafts';

const PAUSE_MS = 1000;

/**
 * A diff that opens by itself takes the keyboard, and its right side can be edited. So this waits for a pause in the person's typing,
 * and tells whether they were in the middle of a file or a prompt, which should then get the keyboard back.
 */
export async function awaitPause(drafts: Drafts, thread: string): Promise<boolean> {
  const writing = async (): Promise<string> => {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    if (input instanceof vscode.TabInputText) return `${input.uri.toString()} ${vscode.window.activeTextEditor?.document.version}`;
    return input instanceof vscode.TabInputWebview ? (await drafts.load(thread)).text : '';
  };
  let [before, now] = ['', await writing()];
  while (now !== before && now !== '') {
    await sleep(PAUSE_MS);
    [before, now] = [now, await writing()];
  }
  return now !== '';
}
