import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import prettyBytes from 'pretty-bytes';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
export const colors = picocolors.createColors(
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(process.stdout.isTTY) && TERM !== 'dumb'),
);

/** What a view returns. Only strings are printed, so that a line can be written as `condition && text`. */
export type Lines = string | false | null | undefined | Lines[];

function flatten(lines: Lines): string[] {
  if (Array.isArray(lines)) return lines.flatMap(flatten);
  return typeof lines === 'string' ? [lines] : [];
}

export function render(lines: Lines): string {
  return flatten(lines).join('\n');
}

export function indent(lines: Lines): string[] {
  return flatten(lines).map((text) => text.replace(/^(?=.)/gm, '  '));
}

/** A heading and its indented lines, or nothing when there are none. */
export function section(heading: string, lines: Lines): Lines {
  const body = indent(lines);
  return body.length > 0 && [colors.bold(heading), body];
}

/** Aligned columns. A row that is false is left out. */
export function table(rows: (string[] | false)[]): string[] {
  const kept = rows.filter((row) => row !== false);
  const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of kept) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  return kept.map((row) =>
    row
      .map((cell, at) => cell + ' '.repeat((widths[at] ?? 0) - widthOf(cell)))
      .join('  ')
      .trimEnd(),
  );
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function size({ bytes, atLeast }: { bytes: number; atLeast: boolean }): string {
  return `${atLeast ? 'at least ' : ''}${prettyBytes(bytes, { binary: true })}`;
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

/** Local time, without Intl, which is slow to load. */
export function when(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

export function shortId(id: string): string {
  return id.slice(0, 10);
}

export function oneLine(text: string, most = 72): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > most ? `${line.slice(0, most - 1)}…` : line;
}

export function hint(command: string, purpose: string): string {
  return `${purpose}: ${colors.cyan(`offshoot ${command}`)}`;
}
