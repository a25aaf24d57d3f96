import * as vscode from 'vscode';
import type { CommandResult } from '../../server/protocol/changesets';
import type { Services } from '../services/services';
import { notify, type Actions } from '../ui/dialogs';
import { saveEditsIn } from '../ui/editors';
import { withProgress } from '../ui/progress';
import { quoted } from '../ui/text';
import { WITH_OWN_TREE } from '../ui/thread-state';

function transcript({ command, output, outcome, truncated, ms }: CommandResult): string {
  return `$ ${command}\n${truncated ? '[earlier output was cut]\n' : ''}${output.trimEnd()}\n[${outcome} after ${(ms / 1000).toFixed(1)} s]\n`;
}

/** Verify and Run Setup Again: the project's own commands, in a tree. */
export function registerChecks({ context, backend, commands }: Services): void {
  let channel: vscode.OutputChannel | undefined;
  const showOutput = (results: CommandResult[]): Actions => ({
    'Show Output': () => {
      if (!channel) context.subscriptions.push((channel = vscode.window.createOutputChannel('Offshoot Checks')));
      channel.replace(results.map(transcript).join('\n'));
      channel.show();
    },
  });

  commands.registerForThread('verify', async ({ id, title, project, tree }) => {
    if (tree.kind !== 'off') await saveEditsIn(tree.path);
    const { status, summary, checks } = await withProgress(`Verifying ${quoted(title)}`, (options) =>
      backend.call('changeset/verify', { thread: id }, options),
    );
    if (status === 'none') notify(summary, { 'Project Settings': () => commands.run('showProjectSettings', { project }) });
    else notify(summary, showOutput(checks), status === 'passed' ? 'info' : 'error');
  });

  commands.registerForThread(
    'runSetup',
    async ({ id, title }) => {
      const report = await withProgress(`Setting up ${quoted(title)}`, (options) => backend.call('tree/setup', { thread: id }, options));
      if (report.status === 'failed')
        notify(`Setup of ${quoted(title)} failed. ${report.problem ?? ''}`, showOutput(report.commands), 'error');
      else if (report.status === 'passed')
        notify(`Setup of ${quoted(title)} has finished.`, report.commands.length > 0 ? showOutput(report.commands) : {});
    },
    WITH_OWN_TREE,
  );
}
