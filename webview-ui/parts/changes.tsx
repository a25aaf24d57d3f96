import type { VNode } from 'preact';
import type { ChangesetBrief, FileChange, FileStatus } from '../../server/protocol/changesets';
import { count, listed, printable } from '../text/format';
import { Icon, type Tone } from './controls';

const STATUS: Record<FileStatus, [icon: string, tone: Tone]> = {
  added: ['diff-added', 'good'],
  modified: ['diff-modified', 'info'],
  deleted: ['diff-removed', 'error'],
  renamed: ['diff-renamed', 'info'],
};

export function StatusIcon({ status }: { status: FileStatus }): VNode {
  return <Icon name={STATUS[status][0]} tone={STATUS[status][1]} label={status} />;
}

export function fileName({ path, oldPath }: FileChange): string {
  return printable(oldPath ? `${oldPath} → ${path}` : path);
}

export function LineCounts({ added = 0, removed = 0, binary }: Pick<FileChange, 'added' | 'removed' | 'binary'>): VNode {
  if (binary) return <span class="muted">binary</span>;
  return (
    <span class="line-counts" role="img" aria-label={`${count(added, 'line')} added, ${removed} removed`}>
      {added > 0 && <span class="plus">+{added}</span>}
      {removed > 0 && <span class="minus">−{removed}</span>}
    </span>
  );
}

export function ChangesetWarnings({ changes: { unresolved, wouldConflict, overlaps } }: { changes: ChangesetBrief }): VNode {
  const shared = [...new Set(overlaps.flatMap(({ paths }) => paths))];
  const warnings = [
    unresolved.length > 0 && `Conflicts in ${listed(unresolved)} block landing.`,
    wouldConflict.length > 0 && `You changed ${listed(wouldConflict)} too, so landing would be refused. Update first.`,
    shared.length > 0 &&
      `${overlaps.length === 1 ? 'Another thread also changes' : `${overlaps.length} other threads also change`} ${listed(shared)}.`,
  ];
  return (
    <>
      {warnings.map(
        (text) =>
          text && (
            <p key={text} class="note">
              <Icon name="warning" tone="warning" />
              {printable(text)}
            </p>
          ),
      )}
    </>
  );
}
