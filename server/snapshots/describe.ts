import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import type { FileChange } from '../protocol/changesets';
import { paced } from '../system/pace';
import { splitNul } from '../system/paths';
import type { Change } from './diff';
import type { Store } from './store';

/** Larger files are not compared line by line. */
export const TEXT_BYTES = 8 * 2 ** 20;
/** `diff-tree --stdin` echoes a line that it does not understand. No path starts with a slash. */
const END = '/end\n';

export function statusOf({ from, to }: Change): FileChange['status'] {
  return !from ? 'added' : !to ? 'deleted' : 'modified';
}

export function briefly(change: Change): FileChange {
  return { path: change.path, status: statusOf(change) };
}

export function parseNumstat(output: Buffer): Omit<FileChange, 'status'>[] {
  const rows: Omit<FileChange, 'status'>[] = [];
  const fields = splitNul(output).values();
  for (const field of fields) {
    const [, added, removed, path] = /^(\d+|-)\t(\d+|-)\t(.*)$/s.exec(field) ?? [];
    const names = path ? { path } : { oldPath: fields.next().value, path: fields.next().value };
    if (!added || !names.path) throw new RangeError(`git diff-tree printed an unexpected row: ${field}`);
    rows.push({ ...names, path: names.path, ...(added === '-' ? { binary: true } : { added: Number(added), removed: Number(removed) }) });
  }
  return rows;
}

async function numstat(store: Store, from: string, to: string): Promise<Buffer> {
  const question = `${from} ${to}\n`;
  const chunks: Buffer[] = [];
  let tail = '\0';
  await store.differ.ask(question + END, (chunk) => {
    const text = tail + chunk.toString('latin1');
    const found = new RegExp(`(\0|${question})${END}`).exec(text);
    const end = found ? found.index + found[0].length - tail.length : chunk.length;
    chunks.push(chunk.subarray(0, end));
    tail = text.slice(-question.length - END.length);
    return found ? chunk.subarray(end) : undefined;
  });
  return Buffer.concat(chunks).subarray(question.length, -END.length);
}

/** Adds line counts and pairs renames. `changes` must be exactly what differs between the two snapshots. */
export async function describe(store: Store, from: string, to: string, changes: Change[]): Promise<FileChange[]> {
  if (changes.length === 0) return [];
  const statuses = new Map(changes.map((change) => [change.path, statusOf(change)]));
  const rows = parseNumstat(await numstat(store, from, to));
  if (rows.length === 0) throw new Error(`git could not compare the snapshots ${from} and ${to}.`);
  return rows.map((row) => ({ ...row, status: row.oldPath ? 'renamed' : (statuses.get(row.path) ?? 'modified') }));
}

export function isBinary(content: Buffer): boolean {
  return content.subarray(0, 8000).includes(0);
}

/** Unified hunks between two contents, or undefined when either is not text. Texts too unlike to compare quickly give one hunk. */
export function hunksBetween(before: Buffer | undefined, after: Buffer | undefined): string | undefined {
  if (!before || !after || isBinary(before) || isBinary(after)) return undefined;
  // Decoding as UTF-8 would make different bytes of another encoding look alike.
  const encoding = isUtf8(before) && isUtf8(after) ? 'utf8' : 'latin1';
  const [oldText, newText] = [before.toString(encoding), after.toString(encoding)];
  if (!oldText || !newText) return wholeHunk(oldText, newText);
  const patch = structuredPatch('', '', oldText, newText, '', '', { context: 3, timeout: 100 });
  if (!patch) return wholeHunk(oldText, newText);
  return patch.hunks
    .map((hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join('\n')}\n`)
    .join('');
}

function wholeHunk(oldText: string, newText: string): string {
  const [before, after] = [oldText, newText].map((text) => (text ? text.replace(/\n$/, '').split('\n') : [])) as [string[], string[]];
  const range = (lines: string[]): string => `${Math.min(1, lines.length)},${lines.length}`;
  const lines = [...before.map((line) => `-${line}\n`), ...after.map((line) => `+${line}\n`)];
  return lines.length === 0 ? '' : `@@ -${range(before)} +${range(after)} @@\n${lines.join('')}`;
}

/** An absent file reads as empty, and a very large one as undefined. */
export async function readText(store: Store, id: string | undefined): Promise<Buffer | undefined> {
  return id === undefined ? Buffer.alloc(0) : store.readIfSmall(id, TEXT_BYTES);
}

export async function withHunks<File extends FileChange>(store: Store, from: string, to: string, files: File[]): Promise<File[]> {
  const result: File[] = [];
  const side = async (root: string, path: string): Promise<Buffer | undefined> => readText(store, (await store.file(root, path))?.id);
  await paced(files, async (file) => {
    const sides = file.binary ? [] : await Promise.all([side(from, file.oldPath ?? file.path), side(to, file.path)]);
    result.push({ ...file, hunks: hunksBetween(sides[0], sides[1]) });
  });
  return result;
}
