import { InvalidArgumentError, Option, type Command } from 'commander';
import { quoteRemarks, type Remark } from '../../client/review';
import type { MergeConflict } from '../../protocol/changesets';
import { UsageError, type Cli } from '../cli';
import { examples, fileOption } from '../options';
import { mergeConflictsView } from '../views/changesets';
import { showRun } from './runs';
import { stagedCommand, stagedThread } from './staged';

const REMARK = /^(?<path>.+?):(?<line>\d+)(-(?<endLine>\d+))?:\s*(?<text>\S.*)$/s;
const SIDES = { thread: 'thread', checkout: 'checkout', 'as-is': 'asIs' } as const;

interface ResolveOptions {
  agent?: boolean;
  file?: string[];
  take?: keyof typeof SIDES;
}

function remark(given: string, earlier: Remark[] = []): Remark[] {
  const { path, line, endLine = line, text } = REMARK.exec(given)?.groups ?? {};
  if (!path || !text) throw new InvalidArgumentError('Write it as PATH:LINE: TEXT or PATH:LINE-LINE: TEXT.');
  return [...earlier, { path, line: Number(line), endLine: Number(endLine), text }];
}

async function resolve(cli: Cli, id: string | undefined, { agent, file, take }: ResolveOptions): Promise<void> {
  if (!agent && !(file && take)) throw new UsageError('BAD_REQUEST', 'Give --file and --take, or --agent.');
  const thread = await stagedThread(cli, id);
  if (!take) return showRun(cli, thread, () => cli.call('run/resolveConflicts', { thread }));
  let left: MergeConflict[] = [];
  for (const path of cli.locate(file) ?? []) left = await cli.call('changeset/resolve', { thread, path, take: SIDES[take] });
  cli.show(left, (conflicts) => mergeConflictsView(thread, conflicts));
}

export function addReviewCommands(changeset: Command, cli: Cli): void {
  stagedCommand(changeset, 'review', 'send comments on lines of the changes to the agent, as its next prompt')
    .requiredOption('--comment <comment>', "PATH:LINE: TEXT or PATH:LINE-LINE: TEXT, on the tree's side (repeatable)", remark)
    .addHelpText('after', examples('changeset review --comment "src/main.c:12: This leaks the buffer."'))
    .action(async (id: string | undefined, { comment }: { comment: Remark[] }) => {
      const thread = await stagedThread(cli, id);
      const comments = await quoteRemarks(cli, thread, comment);
      await showRun(cli, thread, () => cli.call('run/review', { thread, comments }));
    });

  stagedCommand(changeset, 'conflicts', 'list the conflicts that an update left in the tree').action(async (id: string | undefined) => {
    const thread = await stagedThread(cli, id);
    await cli.report('changeset/conflicts', { thread }, (conflicts) => mergeConflictsView(thread, conflicts));
  });

  stagedCommand(changeset, 'resolve', 'resolve conflicts that an update left')
    .addOption(fileOption('the files to resolve'))
    .addOption(new Option('--take <side>', "the side to keep; as-is accepts the tree's file").choices(Object.keys(SIDES)))
    .addOption(new Option('--agent', 'ask the agent to resolve them all').conflicts(['file', 'take']))
    .action((id: string | undefined, options: ResolveOptions) => resolve(cli, id, options));
}
