import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { FileChange } from '../../server/protocol/changesets';
import type { Comparison } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { fileName, LineCounts, StatusIcon } from '../parts/changes';
import { Button } from '../parts/controls';
import { Diff } from '../parts/diff';
import { Fold, Section, useFirst } from '../parts/layout';
import { rowsOfHunks } from '../text/diff-rows';

const OPEN_AT_FIRST = 5;

function Hunks({ file: { path, hunks = '' } }: { file: FileChange }): VNode {
  return <Diff numbered path={path} rows={useMemo(() => rowsOfHunks(hunks), [hunks])} />;
}

/** The diff from the first thread's tree to that of the one after `at`. */
export function TreeDiff({ comparison: { threads, diffs }, at }: { comparison: Comparison; at: number }): VNode | null {
  const files = diffs[at]?.files ?? [];
  const [shown, more] = useFirst(files, 50);
  const [from, to] = [threads[0], threads[at + 1]];
  if (!from || !to) return null;
  const title = `From tree 1 to tree ${at + 2}`;
  const open = (): Promise<void> =>
    command('showSnapshotDiff', { project: to.project, thread: to.id, from: from.snapshot, to: to.snapshot, title });
  return (
    <Section
      title={title}
      actions={
        files.length > 0 && (
          <Button icon="diff-multiple" onPress={open}>
            Open in Diff Editor
          </Button>
        )
      }
    >
      {files.length === 0 && <p class="muted">The two trees hold the same files.</p>}
      {shown.map((file, index) => (
        <Fold
          key={file.path}
          boxed
          open={index < OPEN_AT_FIRST}
          summary={
            <>
              <StatusIcon status={file.status} />
              <span class="clip">{fileName(file)}</span>
              <LineCounts {...file} />
            </>
          }
        >
          {file.hunks && <Hunks file={file} />}
        </Fold>
      ))}
      {more}
    </Section>
  );
}
