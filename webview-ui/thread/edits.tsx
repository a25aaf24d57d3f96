import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { FileEdit } from '../../server/protocol/transcript';
import { LineCounts } from '../parts/changes';
import { Link } from '../parts/controls';
import { Diff } from '../parts/diff';
import { rowsBetween } from '../text/diff-rows';
import { printable } from '../text/format';
import { treePath } from '../text/paths';
import { openFile, useScope } from './scope';

export function PathLink({ path }: { path: string }): VNode {
  const scope = useScope();
  return (
    <Link icon="file" onPress={() => openFile(scope, { path })}>
      {printable(treePath(scope, path))}
    </Link>
  );
}

function Edit({ edit: { path, oldText, newText } }: { edit: FileEdit }): VNode {
  const rows = useMemo(() => rowsBetween(oldText ?? '', newText), [oldText, newText]);
  const lines = (kind: string): number => rows.filter((row) => row.kind === kind).length;
  return (
    <div class="box">
      <div class="box-head">
        <PathLink path={path} />
        {oldText === null && <span class="muted">new</span>}
        <LineCounts added={lines('added')} removed={lines('removed')} />
      </div>
      <Diff path={path} rows={rows} />
    </div>
  );
}

export function Edits({ edits }: { edits: FileEdit[] }): VNode {
  return (
    <>
      {edits.map((edit, at) => (
        <Edit key={at} edit={edit} />
      ))}
    </>
  );
}
