import type { VNode } from 'preact';
import type { Attachment } from '../../server/protocol/threads';
import { withAttachment } from '../../server/protocol/webview';
import { action } from '../host/bridge';
import { useQuery } from '../host/hooks';
import { QuietButton } from '../parts/controls';
import { inside } from '../text/paths';
import { AttachmentChip, attachmentName } from '../thread/attachment';
import { useScope } from '../thread/scope';
import type { EditDraft } from './use-draft';

/** What goes with the prompt, and the editor's selection as an offer. */
export function Attachments({ attachments, edit }: { attachments: Attachment[]; edit: EditDraft }): VNode | null {
  const { root, checkout } = useScope();
  const { value: selected } = useQuery(() => action('editorSelection'), ['selectionChanged']);
  const offered =
    selected &&
    [root, checkout].some((folder) => inside(folder, selected.path)) &&
    !attachments.some((each) => each.path === selected.path && attachmentName(each) === attachmentName(selected));
  if (!offered && attachments.length === 0) return null;
  return (
    <div class="chips">
      {attachments.map((attachment, at) => (
        <AttachmentChip
          key={at}
          attachment={attachment}
          remove={() => edit((draft) => ({ ...draft, attachments: draft.attachments.toSpliced(at, 1) }))}
        />
      ))}
      {offered && (
        <span class="chip offered">
          <QuietButton
            icon="add"
            label={`Add the selection ${attachmentName(selected)}`}
            onPress={() => edit((draft) => withAttachment(draft, selected))}
          >
            {attachmentName(selected)}
          </QuietButton>
        </span>
      )}
    </div>
  );
}
