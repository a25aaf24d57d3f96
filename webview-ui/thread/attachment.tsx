import type { VNode } from 'preact';
import type { Attachment } from '../../server/protocol/threads';
import { IconButton, QuietButton } from '../parts/controls';
import { printable } from '../text/format';
import { baseName } from '../text/paths';
import { openFile, useScope } from './scope';

export function attachmentName({ path, selection }: Attachment): string {
  const lines = selection ? `:${[...new Set([selection.startLine, selection.endLine])].join('-')}` : '';
  return printable(baseName(path)) + lines;
}

export function AttachmentChip({ attachment, remove }: { attachment: Attachment; remove?(): void }): VNode {
  const scope = useScope();
  const { path, selection } = attachment;
  const name = attachmentName(attachment);
  return (
    <span class="chip" title={path}>
      <QuietButton icon={selection ? 'selection' : 'file'} onPress={() => openFile(scope, { path, line: selection?.startLine })}>
        {name}
      </QuietButton>
      {remove && <IconButton icon="close" label={`Remove ${name}`} onPress={remove} />}
    </span>
  );
}
