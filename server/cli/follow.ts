import type { Connection } from '../client/connect';
import type { CommandResult } from '../protocol/changesets';
import type { ThreadEvent } from '../protocol/threads';
import type { Item, QuestionItem } from '../protocol/transcript';
import type { Cli } from './cli';
import { plain, safe } from './safe-text';
import { isInteractive, note, readAnswer, stream } from './terminal';
import { commandVerdict } from './views/changesets';
import { colors, render } from './views/format';
import { itemHeading, questionView } from './views/runs';

/** Prints a thread's events as they come. What the agent says, or the shell prints, goes to standard output. */
class Narrator {
  private readonly shown = new Map<string, { item: Item; text: string }>();
  private readonly commands = new Map<string, CommandResult>();
  private isShell = false;

  tell(event: ThreadEvent): void {
    if (event.type === 'prompt') this.isShell = event.prompt.choice.agent === 'shell' || event.prompt.text.startsWith('!');
    else if (event.type === 'notice') note(colors.dim(event.notice.text));
    else if (event.type === 'setup') event.setup.commands.forEach((command, at) => this.tellCommand(`setup ${at}`, command));
    else if (event.type === 'verify') event.verify.checks.forEach((check, at) => this.tellCommand(`${event.verify.snapshot} ${at}`, check));
    else if (event.type === 'output' && 'item' in event.output) this.tellItem(event.output.item);
    else if (event.type === 'output' && 'append' in event.output) this.tellText(event.output.append, event.output.text);
  }

  private tellItem(item: Item): void {
    const before = this.shown.get(item.id);
    const heading = render(itemHeading(item));
    if (!(this.isShell && item.kind === 'tool') && heading !== (before && render(itemHeading(before.item)))) note(heading);
    const added = 'text' in item ? unseen(before?.text ?? '', item.text) : '';
    const entry = { item, text: before?.text ?? '' };
    this.shown.set(item.id, entry);
    this.tellText(item.id, added);
    if ('text' in item) entry.text = item.text;
  }

  private tellText(id: string, text: string): void {
    const entry = this.shown.get(id);
    if (!entry) return;
    entry.text += text;
    const { item } = entry;
    if (item.kind === 'text' || (item.kind === 'tool' && this.isShell)) stream(process.stdout, text);
    else if (item.kind === 'thinking' || (item.kind === 'tool' && (item.action === 'execute' || item.status === 'failed')))
      streamAside(text);
  }

  private tellCommand(key: string, command: CommandResult): void {
    const last = this.commands.get(key);
    this.commands.set(key, command);
    if (last && last.outcome !== 'running' && command.outcome !== 'running') return;
    const before = last?.outcome === 'running' ? last : undefined; // else it is starting, perhaps once more
    if (!before) note(colors.bold(`$ ${command.command}`));
    // Past the output limit only a moving end is kept, which is shown once, when it has stopped moving.
    if (!command.truncated || command.outcome !== 'running')
      streamAside(unseen(before?.truncated ? '' : (before?.output ?? ''), command.output));
    if (command.outcome !== 'running') note(commandVerdict(command));
  }
}

function unseen(shown: string, whole: string): string {
  return whole.startsWith(shown) ? whole.slice(shown.length) : whole;
}

function streamAside(text: string): void {
  stream(process.stderr, text.replace(/.+/g, colors.dim));
}

/** The option that "yes", "no" or a number stands for. */
export function chosenOption({ options }: QuestionItem, typed: string): QuestionItem['options'][number] | undefined {
  return /^(y|yes|n|no)$/i.test(typed) ? options.find(({ allows }) => allows === /^y/i.test(typed)) : options[Number(typed) - 1];
}

/** Puts a run's questions to the person at the terminal, one at a time. One that is answered elsewhere is withdrawn. */
class Interviewer {
  private readonly open = new Map<string, AbortController>();
  private turn = Promise.resolve();

  constructor(
    private readonly cli: Cli,
    private readonly backend: Connection,
    private readonly thread: string,
  ) {}

  hear(question: QuestionItem): void {
    if (question.answer) return this.open.get(question.id)?.abort();
    if (this.open.has(question.id)) return;
    const withdrawal = new AbortController();
    this.open.set(question.id, withdrawal);
    this.turn = this.turn.then(() => this.ask(question, withdrawal.signal)).catch((error: Error) => note(plain(error.message)));
  }

  end(): void {
    this.open.forEach((withdrawal) => withdrawal.abort());
  }

  private async ask(question: QuestionItem, withdrawn: AbortSignal): Promise<void> {
    if (withdrawn.aborted) return;
    note(render(questionView(safe(question))));
    for (;;) {
      const typed = await readAnswer(`Choose 1 to ${question.options.length}, y or n: `, withdrawn);
      if (withdrawn.aborted) return;
      if (typed === undefined) return this.cli.interrupt();
      const option = chosenOption(question, typed);
      if (option) return void (await this.backend.call('run/answer', { thread: this.thread, question: question.id, option: option.id }));
    }
  }
}

/** Does `work` while showing the thread's output and asking its questions. With `stops`, Ctrl-C stops all that is live in the thread. */
export async function following<T>(cli: Cli, thread: string, work: () => Promise<T>, { stops = true } = {}): Promise<T> {
  const backend = await cli.connection();
  const narrator = cli.json ? undefined : new Narrator();
  const interviewer = isInteractive() ? new Interviewer(cli, backend, thread) : undefined;
  if (narrator ?? interviewer) {
    const { notices, promptCount } = await cli.call('thread/watch', { thread });
    // A new thread's notices say what its tree leaves out.
    if (promptCount === 0) for (const notice of notices) narrator?.tell(safe({ type: 'notice', notice }));
  }

  const subscription = backend.on('thread/event', ({ event }) => {
    narrator?.tell(safe(event));
    if (event.type === 'output' && 'item' in event.output && event.output.item.kind === 'question') interviewer?.hear(event.output.item);
  });
  // Whatever comes of this, `work` reports it.
  const cancel = (): void => void backend.call('run/cancel', { thread }).catch(() => undefined);
  if (stops) cli.interrupted.addEventListener('abort', cancel);
  try {
    return await work();
  } finally {
    cli.interrupted.removeEventListener('abort', cancel);
    subscription.dispose();
    interviewer?.end();
  }
}
