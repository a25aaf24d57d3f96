import { parsePatch, structuredPatch, type StructuredPatchHunk } from 'diff';

export interface DiffRow {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
  /** On the new side, or on the old for a removed line. */
  line?: number;
}

const DIFF_TIMEOUT_MS = 200;

function rowsOf(hunks: Pick<StructuredPatchHunk, 'oldStart' | 'newStart' | 'lines'>[]): DiffRow[] {
  return hunks.flatMap(({ oldStart, newStart, lines }, at) => {
    const rows: DiffRow[] = at > 0 ? [{ kind: 'gap', text: '' }] : [];
    for (const line of lines) {
      const text = line.slice(1);
      if (line.startsWith('+')) rows.push({ kind: 'added', text, line: newStart++ });
      else if (line.startsWith('-')) rows.push({ kind: 'removed', text, line: oldStart++ });
      else if (line.startsWith(' ')) {
        rows.push({ kind: 'same', text, line: newStart++ });
        oldStart++;
      }
    }
    return rows;
  });
}

export function rowsOfHunks(hunks: string): DiffRow[] {
  return rowsOf(parsePatch(hunks).flatMap((patch) => patch.hunks));
}

/** Texts too unlike to compare quickly are shown as wholly replaced. */
export function rowsBetween(before: string, after: string): DiffRow[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS });
  if (patch) return rowsOf(patch.hunks);
  const marked = (sign: string, text: string): string[] => text.split('\n').map((line) => sign + line);
  return rowsOf([{ oldStart: 1, newStart: 1, lines: [...marked('-', before), ...marked('+', after)] }]);
}
