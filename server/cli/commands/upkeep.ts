import type { Command } from 'commander';
import type { Cli } from '../cli';
import { following } from '../follow';
import { allowOption, notEmpty, THREAD_ID, type Guards } from '../options';
import { updatedView } from '../views/changesets';
import { colors } from '../views/format';
import { stagedCommand, stagedThread } from './staged';

/** These work with or without `changeset` before them. */
export function addUpkeepCommands(parent: Command, cli: Cli): void {
  stagedCommand(parent, 'verify', "run the project's checks in the tree").action(async (id: string | undefined) => {
    const thread = await stagedThread(cli, id);
    const report = await following(cli, thread, () => cli.call('changeset/verify', { thread }), { stops: false });
    cli.show(report, ({ status, summary }) => (status === 'failed' ? colors.red(summary) : summary));
    cli.judge(report.status !== 'failed');
  });

  stagedCommand(parent, 'update', "merge your newer work from the checkout into the thread's tree")
    .addOption(allowOption())
    .action(async (id: string | undefined, { allow }: Guards) => {
      const thread = await stagedThread(cli, id);
      await cli.report('changeset/update', { thread, allow }, (result) => updatedView(thread, result));
    });

  parent
    .command('release')
    .description('clear the hold of a run that is gone')
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) =>
      cli.show(await cli.call('changeset/release', { thread }), ({ released }) => (released ? 'Released.' : 'Nothing held it.')),
    );
}
