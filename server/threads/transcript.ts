import type { Prompt } from '../protocol/threads';
import { applyOutput, type Item, type Output } from '../protocol/transcript';
import { appendLine, parseLine, readLines } from '../system/jsonl';
import { log } from '../system/log';
import type { Entry, PromptRecord } from './log';
import type { Thread } from './thread';
import { OUTPUT_LINE } from './threads';

const FLUSH_MS = 300;

/** What was still open when a run ended will never finish. */
function closed(item: Item): Item {
  if (item.kind === 'tool' && item.status === 'running') return { ...item, status: 'failed' };
  return item.kind === 'question' && !item.answer ? { ...item, answer: { option: null, by: 'nobody' } } : item;
}

export function promptOf({ record: _, ...prompt }: PromptRecord, items: Item[]): Prompt {
  return { ...prompt, items: prompt.end ? items.map(closed) : items };
}

/** Every prompt with its output, from the log. */
export function readTranscript(thread: Thread): Prompt[] {
  thread.live.flushOutput?.();
  const items = new Map<number, Item[]>();
  readLines(thread.logFile).forEach((line, index) => {
    const entry = line.startsWith(OUTPUT_LINE) ? parseLine<Entry>(thread.logFile, line, index) : undefined;
    if (entry?.type === 'output') items.set(entry.prompt, entry.outputs.reduce(applyOutput, items.get(entry.prompt) ?? []));
  });
  return thread.prompts.map((prompt) => promptOf(prompt, items.get(prompt.number) ?? []));
}

/** What the agent said last or, when it only ran a command, that command's output. */
export function answerOf(items: Item[]): string {
  const said = items.flatMap((item) => (item.kind === 'text' ? [item.text] : []));
  return said.length > 0 ? said.join('\n\n') : items.map((item) => (item.kind === 'tool' ? item.text : '')).join('');
}

/** For an agent that has to start afresh. */
export function asText(prompts: Prompt[]): string {
  const line = (item: Item): string[] =>
    item.kind === 'text' ? [`Assistant: ${item.text}`] : item.kind === 'tool' ? [`Tool (${item.status}): ${item.title}`] : [];
  return prompts.flatMap(({ text, items }) => [`User: ${text}`, ...items.flatMap(line)]).join('\n\n');
}

/** Sends a run's output to its watchers at once, and to the log a few times a second. */
export class OutputWriter {
  private unwritten: Output[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly thread: Thread,
    private readonly prompt: number,
    public items: Item[],
  ) {}

  write(output: Output): void {
    this.items = applyOutput(this.items, output);
    this.thread.emit({ type: 'output', prompt: this.prompt, output });
    const last = this.unwritten.at(-1);
    if (last && 'append' in last && 'append' in output && last.append === output.append)
      this.unwritten.splice(-1, 1, { ...last, text: last.text + output.text });
    else if (last && 'item' in last && 'item' in output && last.item.id === output.item.id) this.unwritten.splice(-1, 1, output);
    else this.unwritten.push(output);
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  /** Output that cannot be written now, as on a full disk, is kept for the next try. */
  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.unwritten.length === 0) return;
    try {
      appendLine(this.thread.logFile, JSON.stringify({ type: 'output', prompt: this.prompt, outputs: this.unwritten } satisfies Entry));
      this.unwritten = [];
    } catch (error) {
      log(`Could not write the output of ${this.thread.id}`, error);
    }
  }
}
