import type { Command } from 'commander';
import type { Landing } from '../../protocol/changesets';
import { OffshootError } from '../../protocol/errors';
import type { Params } from '../../protocol/requests';
import type { Cli } from '../cli';
import { allowOption, examples, fileOption, notEmpty, type Guards } from '../options';
import { changesetsView, changesetView, didFiles, historyView, landedView, safetyHint } from '../views/changesets';
import { hint, section, shortId } from '../views/format';
import { addReviewCommands } from './review';
import { stagedCommand, stagedThread } from './staged';
import { addUpkeepCommands } from './upkeep';

interface Choice extends Guards {
  file?: string[];
  expect?: string;
}

function choosing(command: Command): Command {
  return command
    .addOption(fileOption('only these files or folders; the rest stays staged'))
    .option('--expect <token>', 'refuse unless the changeset is still the one that `show` gave this token for', notEmpty)
    .addOption(allowOption());
}

async function chosen(cli: Cli, id: string | undefined, { file, expect, allow }: Choice): Promise<Params<'changeset/land'>> {
  return { thread: await stagedThread(cli, id), files: cli.locate(file), expect, allow };
}

async function drop(cli: Cli, id: string | undefined, choice: Choice): Promise<void> {
  const request = await chosen(cli, id, choice);
  const { thread, files } = request;
  const question = files ? 'Drop the chosen files?' : 'Drop this changeset?';
  const seen = await cli.confirm(
    question,
    () => cli.call('changeset/get', { thread }),
    (shown) => [changesetView(shown), section('Chosen:', choice.file)],
  );
  await cli.report('changeset/drop', { ...request, expect: request.expect ?? seen?.token }, (dropped) => [
    didFiles('Dropped', dropped.files),
    safetyHint(thread, dropped.safety),
  ]);
}

async function undo(cli: Cli, landing: string | undefined, { allow }: Guards): Promise<void> {
  const project = await cli.project();
  const find = async (): Promise<Landing> => {
    const found = (await cli.call('changeset/history', { project })).filter(({ id, undone }) =>
      landing ? id.startsWith(landing) : !undone,
    );
    if (landing && found.length > 1)
      throw new OffshootError('AMBIGUOUS_ID', `Several landings start with ${landing}. Give more of the id.`);
    if (!found[0]) throw new OffshootError('NOT_FOUND', 'There is no such landing to undo. `offshoot changeset history` lists them.');
    return found[0];
  };
  const seen = await cli.confirm('Undo this landing?', find, (shown) => historyView([shown]));
  await cli.report('changeset/undo', { project, landing: seen?.id ?? landing, allow }, ({ files }) => didFiles('Put back', files));
}

export function addChangesetCommands(program: Command, cli: Cli): void {
  const changeset = program
    .command('changeset')
    .description("review a thread's changes, and land, drop or commit them")
    .addHelpText(
      'after',
      examples('changeset show', 'changeset land 3f2a --file src', 'changeset commit --branch fix -m "Fix the parser"', 'changeset undo'),
    );

  changeset
    .command('list')
    .description("list the project's staged changesets")
    .option('--all', 'those of every project')
    .action(async ({ all }: { all?: boolean }) =>
      cli.show(await cli.call('changeset/list', { project: all ? undefined : await cli.project() }), changesetsView),
    );

  stagedCommand(changeset, 'show', 'show the changes as a diff')
    .option('--stat', 'list the files, without their hunks')
    .action(async (id: string | undefined, { stat }: { stat?: boolean }) => {
      await cli.report('changeset/get', { thread: await stagedThread(cli, id), hunks: !stat }, changesetView);
    });

  choosing(stagedCommand(changeset, 'land', 'write the changes to the checkout, whole or not at all')).action(
    async (id: string | undefined, choice: Choice) => {
      await cli.report('changeset/land', await chosen(cli, id, choice), landedView);
    },
  );

  choosing(stagedCommand(changeset, 'drop', 'discard the changes, keeping a safety snapshot')).action(
    (id: string | undefined, choice: Choice) => drop(cli, id, choice),
  );

  choosing(stagedCommand(changeset, 'commit', 'commit the changes to a branch, leaving the checkout as it is'))
    .requiredOption('--branch <branch>', 'the branch to commit to', notEmpty)
    .requiredOption('-m, --message <text>', "the commit's message", notEmpty)
    .action(async (id: string | undefined, { branch, message, ...choice }: Choice & { branch: string; message: string }) => {
      const request = await chosen(cli, id, choice);
      await cli.report('changeset/commit', { ...request, branch, message }, (made) => [
        `Committed ${shortId(made.commit)} to ${made.branch}.`,
        made.remote !== null && hint(`changeset push ${request.thread} --branch ${made.branch}`, `To push it to ${made.remote}`),
      ]);
    });

  stagedCommand(changeset, 'push', 'push a branch that `commit` made')
    .requiredOption('--branch <branch>', 'the branch to push', notEmpty)
    .action(async (id: string | undefined, { branch }: { branch: string }) => {
      await cli.report('changeset/push', { thread: await stagedThread(cli, id), branch }, ({ remote, url }) => [
        `Pushed to ${remote}.`,
        url,
      ]);
    });

  addReviewCommands(changeset, cli);
  for (const parent of [changeset, program]) addUpkeepCommands(parent, cli);

  changeset
    .command('history')
    .description("list the project's landings, newest first")
    .action(async () => cli.show(await cli.call('changeset/history', { project: await cli.project() }), historyView));

  changeset
    .command('undo')
    .description('reverse a landing, and stage its work again')
    .argument('[landing]', "a landing's id, or its start (default: the newest)", notEmpty)
    .addOption(allowOption())
    .action((landing: string | undefined, guards: Guards) => undo(cli, landing, guards));
}
