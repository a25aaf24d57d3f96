import type { ChangesetFile, FileStatus, Skipped } from '../../protocol/changesets';
import { colors, section, table, type Lines } from './format';

const LETTERS: Record<FileStatus, string> = {
  added: colors.green('A'),
  modified: colors.yellow('M'),
  deleted: colors.red('D'),
  renamed: colors.cyan('R'),
};
const HELD = { ignored: 'was ignored', copied: 'was copied in', setup: 'changed by setup' };
const PAINTS: Record<string, (line: string) => string> = { '+': colors.green, '-': colors.red, '@': colors.cyan };

function nameOf({ path, oldPath }: ChangesetFile): string {
  return oldPath ? `${oldPath} -> ${path}` : path;
}

export function lineCounts({ added, removed }: { added?: number; removed?: number }): string {
  return added === undefined ? '' : `${colors.green(`+${added}`)} ${colors.red(`-${removed ?? 0}`)}`;
}

function warnings({ held, undoesWork, unresolved }: ChangesetFile): string {
  const found = [
    held && `${HELD[held]}: lands only with --file`,
    undoesWork && 'undoes your uncommitted work',
    unresolved && 'has a conflict',
  ];
  return colors.yellow(found.filter(Boolean).join('; '));
}

export function filesView(files: ChangesetFile[]): string[] {
  return table(files.map((file) => [LETTERS[file.status], nameOf(file), file.binary ? 'binary' : lineCounts(file), warnings(file)]));
}

export function hunksView(hunks: string): string {
  return hunks.replace(/\n$/, '').replace(/^[-+@].*/gm, (line) => PAINTS[line.charAt(0)]?.(line) ?? line);
}

export function diffView(files: ChangesetFile[]): Lines {
  return files.map((file) => (file.hunks ? ['', colors.bold(`${file.status} ${nameOf(file)}`), hunksView(file.hunks)] : false));
}

export function skippedView(skipped: Skipped[]): Lines {
  return section('Left out:', table(skipped.map(({ path, why }) => [path, why])));
}
