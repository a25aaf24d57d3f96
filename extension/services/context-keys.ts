import * as vscode from 'vscode';
import { hasChanges, isBusy } from '../ui/thread-state';
import type { Services } from './services';

export function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand('setContext', `offshoot.${name}`, value);
}

/** Lets menus and the palette show a command only where it applies. */
export function registerContextKeys({ projects, threads, focus }: Services): void {
  const update = (): void => {
    const here = threads.all.filter((thread) => projects.holds(thread) || thread === focus.thread);
    setContext('hasThreads', here.length > 0);
    setContext('hasChanges', here.some(hasChanges));
    setContext('hasRuns', here.some(isBusy));
    setContext('focusHasChanges', focus.thread !== undefined && hasChanges(focus.thread));
  };
  for (const source of [projects, threads, focus]) source.onDidChange(update);
}
