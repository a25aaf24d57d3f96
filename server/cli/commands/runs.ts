import { InvalidArgumentError, type Command } from 'commander';
import type { AgentChoice } from '../../protocol/agents';
import type { Backend } from '../../protocol/connection';
import { OffshootError } from '../../protocol/errors';
import type { Ask } from '../../protocol/requests';
import type { RunResult } from '../../protocol/threads';
import { UsageError, type Cli } from '../cli';
import { chosenOption, following } from '../follow';
import { changesetOption, examples, fileOption, modeOption, notEmpty, THREAD_ID } from '../options';
import { safe } from '../safe-text';
import { note } from '../terminal';
import { hint, render } from '../views/format';
import { runEndView } from '../views/runs';
import { threadsView, threadView } from '../views/threads';
import { newThread } from './threads';

type AskOptions = Partial<AgentChoice> & Pick<Ask, 'changeset'> & { thread?: string; file?: string[] };

/** Streams a run. Its result is printed even when it failed. */
export async function showRun(cli: Cli, thread: string, run: () => Promise<RunResult>): Promise<void> {
  const result = await following(cli, thread, run);
  if (cli.json) cli.show(result, runEndView);
  else note(render(runEndView(safe(result))));
  cli.judge(result.stopReason === 'end_turn');
}

/** A thread that was made for a prompt, and never got it, holds nothing of the user's. */
async function discardIfEmpty(backend: Backend, thread: string): Promise<void> {
  if ((await backend.call('run/cancel', { thread })).promptCount > 0) return;
  await backend.call('thread/delete', { thread, confirm: (await backend.call('thread/deletePreview', { thread })).token });
}

async function promptText(given: string | undefined): Promise<string> {
  const text = given === '-' ? await (await import('node:stream/consumers')).text(process.stdin) : given;
  if (!text?.trim())
    throw new UsageError('BAD_REQUEST', 'The prompt is missing. Give it in quotes, or give - to read it from standard input.');
  return text;
}

async function ask(cli: Cli, given: string | undefined, { thread, file = [], changeset, ...choice }: AskOptions): Promise<void> {
  // In `--file a b "Do this"` the option takes the prompt too.
  const text = await promptText(given ?? (file.length > 1 ? file.pop() : undefined));
  const files = cli.locate(file);
  const request: Ask = { text, choice, changeset, attachments: files?.map((path) => ({ path })) };
  const run = (id: string): Promise<void> => showRun(cli, id, () => cli.call('run/ask', { thread: id, ...request }));
  if (thread) return run(thread);

  const { id } = await newThread(cli, { project: await cli.project(), choice, files, text });
  await run(id).catch(async (refusal: unknown) => {
    await discardIfEmpty(await cli.connection(), id).catch(() => undefined); // the refusal is what the user must hear
    throw refusal;
  });
}

async function answer(cli: Cli, thread: string, typed: string): Promise<void> {
  const { prompts } = await cli.call('thread/get', { thread });
  const question = prompts
    .at(-1)
    ?.items.filter((item) => item.kind === 'question')
    .find((item) => !item.answer);
  if (!question) throw new OffshootError('NOTHING_TO_DO', `No question waits in thread ${thread}.`);
  const option = chosenOption(question, typed);
  if (!option) throw new UsageError('BAD_REQUEST', `Answer yes, no, or a number from 1 to ${question.options.length}.`);
  await cli.call('run/answer', { thread, question: question.id, option: option.id });
  cli.show({ question: question.id, option }, (answered) => `Answered: ${answered.option.name}`);
}

function way(text: string, earlier: Partial<AgentChoice>[] = []): Partial<AgentChoice>[] {
  const { agent, model } = /^(?<agent>[^:]+)(:(?<model>.+))?$/.exec(text)?.groups ?? {};
  if (!agent) throw new InvalidArgumentError('Give AGENT or AGENT:MODEL.');
  return [...earlier, { agent, model }];
}

export function addRunCommands(program: Command, cli: Cli): void {
  program
    .command('ask')
    .description('send a prompt, in a new thread unless --thread names one')
    .argument('[prompt]', 'the prompt; - reads it from standard input; starting with ! makes it a shell command')
    .option('--thread <id>', THREAD_ID, notEmpty)
    .option('--agent <agent>', 'pi, shell, or another agent that `doctor` lists')
    .option('--model <model>', "one of the agent's models")
    .option('--thinking <level>', "one of the agent's thinking levels")
    .addOption(modeOption())
    .option('--system-prompt <name>', "one of the config's `prompts`, for a thread's first request")
    .addOption(fileOption('files that the prompt is about'))
    .addOption(changesetOption())
    .addHelpText(
      'after',
      examples(
        'ask "Add a --verbose flag"',
        'ask --agent shell "npm update"',
        'ask --mode all --changeset auto --json "Fix the failing test"',
      ),
    )
    .action((prompt: string | undefined, options: AskOptions) => ask(cli, prompt, options));

  program
    .command('continue')
    .description('pick up a run that was cut off')
    .argument('<id>', THREAD_ID, notEmpty)
    .addOption(changesetOption())
    .action((thread: string, options: Pick<Ask, 'changeset'>) =>
      showRun(cli, thread, () => cli.call('run/continue', { thread, ...options })),
    );

  program
    .command('cancel')
    .description("stop a thread's run, setup or checks")
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) => cli.show(await cli.call('run/cancel', { thread }), threadView));

  program
    .command('answer')
    .description('answer the question that `show` says a thread waits on')
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('<choice>', "yes, no, or an option's number")
    .action((thread: string, choice: string) => answer(cli, thread, choice));

  program
    .command('try')
    .description('send one prompt to several forks of a thread at once, and return while they run')
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('<prompt>', 'the prompt; - reads it from standard input')
    .requiredOption('--way <agent[:model]>', 'one way to try (repeat it for each)', way)
    .addOption(modeOption())
    .addHelpText('after', examples('try 3f2a "Speed up the parser" --way pi --way claude --mode edits'))
    .action(async (thread: string, prompt: string, options: { way: Partial<AgentChoice>[] } & Partial<Pick<AgentChoice, 'mode'>>) => {
      const ways = options.way.map((each) => ({ ...each, mode: options.mode }));
      await cli.report('thread/tryWays', { thread, text: await promptText(prompt), ways }, (forks) => [
        threadsView(forks),
        hint(`compare ${forks.map(({ id }) => id).join(' ')}`, 'Once they have ended'),
      ]);
    });
}
