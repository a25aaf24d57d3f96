import * as vscode from 'vscode';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { answered, notify, type Actions } from '../ui/dialogs';
import { withProgress } from '../ui/progress';
import { WITH_CHANGES } from '../ui/thread-state';
import type { Expectations } from './expectation';
import { guarded } from './guards';

function suggestedBranch({ title, id }: ThreadSummary): string {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [id]).slice(0, 6).join('-');
}

async function ask(step: number, prompt: string, value: string): Promise<string> {
  const validateInput = (text: string): string | undefined => (text.trim() ? undefined : 'This cannot be empty.');
  return (
    await answered(
      vscode.window.showInputBox({ title: `Commit to Branch (${step}/2)`, prompt, value, validateInput, ignoreFocusOut: true }),
    )
  ).trim();
}

async function push({ backend }: Services, thread: string, branch: string): Promise<void> {
  const { remote, url } = await withProgress(`Pushing ${branch}`, (options) => backend.call('changeset/push', { thread, branch }, options));
  const actions: Actions = url && /^https?:/.test(url) ? { 'Open Pull Request': () => vscode.env.openExternal(vscode.Uri.parse(url)) } : {};
  notify(`Pushed ${branch} to ${remote}.`, actions);
}

export function registerCommit(services: Services, expectations: Expectations): void {
  const { backend, commands } = services;
  commands.registerForThread(
    'commitToBranch',
    (thread, chosen) =>
      expectations.acting(thread, chosen, async (expect) => {
        const branch = await ask(1, 'The branch to commit to. Your checkout stays as it is.', suggestedBranch(thread));
        const message = await ask(2, 'The commit message.', thread.title);
        const request = { thread: thread.id, files: chosen.files, expect, branch, message };
        const { commit, remote } = await guarded(services, thread, 'Commit', (allow) =>
          withProgress(`Committing to ${branch}`, (options) => backend.call('changeset/commit', { ...request, allow }, options)),
        );
        notify(
          `Committed ${commit.slice(0, 8)} to ${branch}.`,
          remote ? { Push: () => commands.reporting(() => push(services, thread.id, branch)) } : {},
        );
      }),
    WITH_CHANGES,
  );
}
