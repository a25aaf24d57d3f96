import { closeSync, fstatSync, openSync, readFileSync, readSync, truncateSync, writeFileSync } from 'node:fs';
import { OffshootError } from '../protocol/errors';
import { ifPresent, syncAndClose } from './files';

const NEWLINE = 0x0a;
/** It drops the BOM that an editor may add when a line is repaired. */
const decoder = new TextDecoder();

/** The complete lines of a log. A torn last line is an append that never happened. */
export function readLines(file: string): string[] {
  const bytes = ifPresent(() => readFileSync(file)) ?? Buffer.alloc(0);
  const lines: string[] = [];
  // Line by line, since a log can outgrow the longest string.
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    lines.push(decoder.decode(bytes.subarray(start, end)));
  }
  return lines;
}

/** For some keys of an object, what each may hold: "string", "array|null" and the like, or the shape of an object. */
export interface Shape {
  [key: string]: string | Shape;
}

export function hasShape(value: unknown, shape: string | Shape): boolean {
  const kind = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  if (typeof shape === 'string') return shape.split('|').includes(kind);
  return kind === 'object' && Object.entries(shape).every(([key, inner]) => hasShape((value as Record<string, unknown>)[key], inner));
}

export function parseLine<Entry>(file: string, line: string, index: number, isWhole: (entry: Entry) => boolean = () => true): Entry {
  try {
    const entry: unknown = JSON.parse(line);
    if (hasShape(entry, { type: 'string' }) && isWhole(entry as Entry)) return entry as Entry;
  } catch {
    // reported below, with its place
  }
  throw new OffshootError('DAMAGED_DATA', `Line ${index + 1} of ${file} is damaged. Repair or remove that line.`, {
    file,
    line: index + 1,
  });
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

/** Appends all of the lines or none, without telling their owners. */
export function appendLines(lines: PendingLine[]): void {
  const appended: { file: string; length: number }[] = [];
  try {
    for (const { file, line } of lines) appended.unshift({ file, length: appendLine(file, line) });
  } catch (error) {
    for (const { file, length } of appended) truncateSync(file, length);
    throw error;
  }
}

export function appendAll(lines: PendingLine[]): void {
  appendLines(lines);
  for (const line of lines) line.written();
}
