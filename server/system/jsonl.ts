import { closeSync, fstatSync, openSync, readFileSync, readSync, truncateSync, writeFileSync } from 'node:fs';
import { OffshootError } from '../protocol/errors';
import { ifPresent, syncAndClose } from './files';

const NEWLINE = 0x0a;

/** The complete lines of a log. A torn last line is an append that never happened. */
export function readLines(file: string): string[] {
  const text = ifPresent(() => readFileSync(file, 'utf8')) ?? '';
  return text.split('\n').slice(0, -1);
}

export function parseLine<Entry>(file: string, line: string, index: number): Entry {
  try {
    const entry: unknown = JSON.parse(line);
    if (typeof entry === 'object' && entry !== null && 'type' in entry) return entry as Entry;
  } catch {
    // reported below, with its place
  }
  throw new OffshootError('DAMAGED_DATA', `Line ${index + 1} of ${file} is damaged. Repair or remove that line.`, { file, line: index + 1 });
}

function wholeLinesLength(file: string, descriptor: number): number {
  const { size } = fstatSync(descriptor);
  const last = Buffer.alloc(1);
  if (size === 0 || (readSync(descriptor, last, 0, 1, size - 1) === 1 && last[0] === NEWLINE)) return size;
  const length = readFileSync(file).lastIndexOf(NEWLINE) + 1;
  truncateSync(file, length);
  return length;
}

/** Appends one line, or nothing. Returns the log's length before it. */
export function appendLine(file: string, line: string): number {
  const descriptor = openSync(file, 'a+', 0o600);
  try {
    const length = wholeLinesLength(file, descriptor);
    writeFileSync(descriptor, `${line}\n`);
    return length;
  } finally {
    closeSync(descriptor);
  }
}

export async function syncLog(file: string): Promise<void> {
  await syncAndClose(openSync(file, 'r+'));
}

/** A line that is to be appended at the moment an operation takes effect. */
export interface PendingLine {
  file: string;
  line: string;
  /** Tells the log's owner that the line is there now. */
  written(): void;
}

/** Appends all of the lines or none. */
export function appendAll(lines: PendingLine[]): void {
  const lengths = new Map<string, number>();
  try {
    for (const { file, line } of lines) {
      const length = appendLine(file, line);
      if (!lengths.has(file)) lengths.set(file, length);
    }
  } catch (error) {
    for (const [file, length] of lengths) truncateSync(file, length);
    throw error;
  }
  for (const line of lines) line.written();
}
