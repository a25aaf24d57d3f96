import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { action } from '../host/bridge';
import { attempt } from '../host/problems';
import { markdownBlocks, type Block } from '../text/markdown';
import { fileReference, type FileReference } from '../text/paths';
import { COPIED_MS } from './controls';
import { sanitised } from './html';

function MarkdownBlock({ block }: { block: Block }): VNode {
  return <div dangerouslySetInnerHTML={useMemo(() => sanitised(block.html()), [block.signature])} />;
}

async function copyCode(button: Element): Promise<void> {
  await action('copy', button.closest('.code-block')?.querySelector('code')?.textContent ?? '');
  button.classList.replace('codicon-copy', 'codicon-check');
  setTimeout(() => button.classList.replace('codicon-check', 'codicon-copy'), COPIED_MS);
}

export function Markdown({ text, openFile }: { text: string; openFile(file: FileReference): unknown }): VNode {
  const blocks = useMemo(() => markdownBlocks(text), [text]);
  function follow(event: MouseEvent): void {
    const target = (event.target as Element).closest<HTMLElement>('[data-file], [data-copy]');
    if (!target) return;
    // The editor would follow the link too.
    event.preventDefault();
    event.stopPropagation();
    const { file } = target.dataset;
    void attempt(() => (file === undefined ? copyCode(target) : openFile(fileReference(file))));
  }
  return (
    <div class="markdown" onClick={follow}>
      {blocks.map((block, at) => (
        <MarkdownBlock key={at} block={block} />
      ))}
    </div>
  );
}
