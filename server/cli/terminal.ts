import { plain } from './safe-text';

let progressShown = false;
let midLine = false;

/** Whether a person is there to answer. */
export function isInteractive(): boolean {
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}

export function clearProgress(): void {
  if (progressShown) process.stderr.write('\r\x1b[K');
  progressShown = false;
}

/** One line that the next output replaces. */
export function showProgress(message: string): void {
  if (!process.stderr.isTTY || midLine || process.env.TERM === 'dumb') return;
  const line = plain(message).replace(/\s+/g, ' ');
  process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  progressShown = true;
}

let lastStream: NodeJS.WriteStream | undefined;

/** Ends a streamed line that was left open. */
export function endLine(): void {
  if (midLine) lastStream?.write('\n');
  midLine = false;
}

/** Writes a piece of streamed text. */
export function stream(to: NodeJS.WriteStream, text: string): void {
  if (!text) return;
  clearProgress();
  if (to !== lastStream) endLine();
  to.write(text);
  lastStream = to;
  midLine = !text.endsWith('\n');
}

function writeLines(to: NodeJS.WriteStream, text: string): void {
  endLine();
  if (text) stream(to, `${text}\n`);
}

/** A command's result, on standard output. */
export function print(text: string): void {
  writeLines(process.stdout, text);
}

/** Anything else, on standard error. */
export function note(text: string): void {
  writeLines(process.stderr, text);
}

/** Undefined when the person gives up with Ctrl-C or Ctrl-D, or `signal` withdraws the question. */
export async function readAnswer(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  clearProgress();
  endLine();
  return new Promise((resolve) => {
    const reader = createInterface({ input: process.stdin, output: process.stderr, signal });
    let answer: string | undefined;
    reader.once('close', () => {
      if (answer === undefined) process.stderr.write('\n');
      resolve(answer);
    });
    reader.question(prompt, (typed) => {
      answer = typed.trim();
      reader.close();
    });
  });
}
