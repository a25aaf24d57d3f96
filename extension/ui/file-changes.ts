import { posix } from 'node:path';
import type { ChangesetFile, FileChange } from '../../server/protocol/changesets';
import { listed } from './text';

const LETTERS = { added: 'A', modified: 'M', deleted: 'D', renamed: 'R' };
const HELD = { ignored: 'ignored when the tree was cut', copied: 'copied in by threads.copy', setup: 'changed by setup' };

export function lineCounts({ added, removed }: { added?: number; removed?: number }): string {
  return added === undefined ? '' : `+${added} −${removed ?? 0}`;
}

export function joinParts(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** Everything about a change but its own name. */
export function describeChange(file: ChangesetFile): string {
  const folder = posix.dirname(file.path);
  return joinParts(
    file.binary ? 'binary' : lineCounts(file),
    file.unresolved && 'conflict',
    file.undoesWork && 'undoes your uncommitted work',
    file.status === 'renamed' ? `renamed from ${file.oldPath}` : file.status !== 'modified' && file.status,
    file.held && HELD[file.held],
    folder !== '.' && folder,
  );
}

export function listChanges(files: FileChange[]): string {
  return listed(files.map(({ status, path, oldPath }) => `${LETTERS[status]}  ${oldPath ? `${oldPath} → ` : ''}${path}`));
}

/** What Land takes when no file is chosen. */
export function unheld(files: ChangesetFile[]): ChangesetFile[] {
  return files.filter(({ held }) => !held);
}
