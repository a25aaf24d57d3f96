import { Option, type Command } from 'commander';
import { onceSetUp } from '../../client/ready';
import type { NewThread, Params } from '../../protocol/requests';
import type { ThreadSummary } from '../../protocol/threads';
import type { Cli } from '../cli';
import { following } from '../follow';
import { examples, fileOption, notEmpty, promptOption, THREAD_ID } from '../options';
import { safe } from '../safe-text';
import { note } from '../terminal';
import { hint, render } from '../views/format';
import { proposalView } from '../views/projects';
import { comparisonView, forkPointView, threadDetailView, threadsView, threadView } from '../views/threads';

interface NewOptions extends Pick<NewThread, 'title' | 'scope'> {
  agent?: string;
  tree?: boolean;
  file?: string[];
}

/** Shows a thread that has a new tree, once its setup has ended. */
export async function showMade(cli: Cli, made: ThreadSummary): Promise<void> {
  cli.show(await following(cli, made.id, () => onceSetUp(cli, made)), (thread) => [
    threadView(thread),
    thread.setup &&
      thread.setup.status !== 'passed' && [
        thread.setup.problem,
        hint(`setup ${thread.id}`, `Setup ${thread.setup.status}. To run it again`),
      ],
  ]);
}

/** Makes a thread. A project's first one also brings up the setup that the project's files suggest. */
export async function newThread(cli: Cli, request: NewThread): Promise<ThreadSummary> {
  const { project } = request;
  const isFirst = !cli.json && (await cli.call('project/resolve', { path: project })).threads === 0;
  const made = await cli.call('thread/new', request);
  const proposal = isFirst && made.tree.kind !== 'off' && (await cli.call('project/settings', { project })).proposal;
  if (proposal) note(render(proposalView(safe(proposal))));
  return made;
}

async function fork(cli: Cli, request: Params<'thread/fork'>): Promise<void> {
  const { takeContext, ...where } = request;
  // The fork itself reports whatever is wrong with the request.
  const preview = cli.json ? undefined : await cli.call('thread/forkPreview', where).catch(() => undefined);
  await showMade(cli, await cli.call('thread/fork', request));
  const newer = safe(preview?.newerContext ?? []).join(', ');
  if (newer && takeContext) note(`It took your checkout's newer ${newer}.`);
  else if (newer) note(`Your checkout has a newer ${newer} than this fork. To start from that, fork with --take-context.`);
}

export function addThreadCommands(program: Command, cli: Cli): void {
  program
    .command('new')
    .description('make a thread, with a tree that starts as the checkout stands')
    .option('--title <title>', 'its title (default: from its first prompt)')
    .option('--agent <agent>', 'its agent')
    .option('--tree', 'give it a tree, whatever `threads.tree` says')
    .option('--no-tree', 'let it work in the checkout')
    .addOption(new Option('--scope <scope>', 'in a sub-folder of a repository, what the tree holds').choices(['folder', 'repository']))
    .addOption(fileOption('in a folder too large to copy, the files that the tree holds'))
    .addHelpText('after', examples('new --title "Upgrade the parser"', 'new --agent shell --json'))
    .action(async ({ title, scope, agent, tree, file }: NewOptions) => {
      const where = tree === undefined ? undefined : tree ? 'on' : 'off';
      const request: NewThread = { project: await cli.project(), title, scope, files: cli.locate(file), choice: { agent }, tree: where };
      await showMade(cli, await newThread(cli, request));
    });

  program
    .command('list')
    .description("list the project's threads")
    .option('--all', 'those of every project')
    .action(async ({ all }: { all?: boolean }) => {
      await cli.report('thread/list', { project: all ? undefined : await cli.project() }, threadsView);
    });

  program
    .command('show')
    .description('show a thread with its prompts and snapshots')
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) => cli.show(await cli.call('thread/get', { thread }), threadDetailView));

  program
    .command('rename')
    .description("change a thread's title")
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('<title>', 'the new title', notEmpty)
    .action(async (thread: string, title: string) => cli.show(await cli.call('thread/update', { thread, title }), threadView));

  program
    .command('fork')
    .description('make a thread with everything before a prompt, and hand that prompt back unsent')
    .argument('<id>', THREAD_ID, notEmpty)
    .addOption(promptOption('the prompt to fork at (default: the last)').conflicts('now'))
    .option('--now', 'start from the whole conversation and the present files')
    .option('--take-context', "take the checkout's context files, such as AGENTS.md, where they are newer")
    .addHelpText('after', examples('fork 3f2a --prompt 2', 'fork 3f2a --now'))
    .action((thread: string, options: Omit<Params<'thread/fork'>, 'thread'>) => fork(cli, { thread, ...options }));

  program
    .command('manifest')
    .description("show a thread's fork point: who it is, and the conditions that it ran under")
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) => cli.show(await cli.call('thread/forkPoint', { thread }), forkPointView));

  program
    .command('compare')
    .description('show threads side by side, with the diff between their trees')
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('<others...>', 'the threads to compare it with')
    .action(async (first: string, others: string[]) =>
      cli.show(await cli.call('thread/compare', { threads: [first, ...others] }), comparisonView),
    );
}
