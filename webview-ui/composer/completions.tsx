import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ThreadDetail } from '../../server/protocol/threads';
import { call } from '../host/bridge';
import { attempt } from '../host/problems';
import { Icon } from '../parts/controls';
import { printable } from '../text/format';
import { baseName } from '../text/paths';
import { SLASH_COMMANDS } from './slash-commands';

export interface Completion {
  name: string;
  detail: string;
  /** Replaces the word that is being typed. */
  insert: string;
  file?: string;
}

/** The `@file` or leading `/command` that ends at the caret, or nothing. */
export function wordAt(text: string, caret: number): string {
  return /^\/[\w:-]*$|(?<=^|\s)@\S*$/.exec(text.slice(Math.max(0, caret - 300), caret))?.[0] ?? '';
}

function commandsFor(word: string, { offer }: ThreadDetail): Completion[] {
  const agents = offer?.commands.filter(({ name }) => !SLASH_COMMANDS.some((ours) => ours.name === name)) ?? [];
  return [...SLASH_COMMANDS, ...agents]
    .filter(({ name }) => name.startsWith(word.slice(1)))
    .map(({ name, description = '' }) => ({ name: `/${name}`, detail: description, insert: `/${name} ` }));
}

export function useCompletions(word: string, thread: ThreadDetail): Completion[] {
  const [files, setFiles] = useState<string[]>([]);
  useLayoutEffect(() => {
    if (!word.startsWith('@')) return setFiles([]);
    let wanted = true;
    void attempt(async () => {
      const found = await call('thread/files', { thread: thread.id, query: word.slice(1) });
      if (wanted) setFiles(found);
    });
    return () => void (wanted = false);
  }, [word]);
  if (word.startsWith('/')) return commandsFor(word, thread);
  return word ? files.map((file) => ({ name: baseName(file), detail: file.includes('/') ? file : '', insert: `@${file} `, file })) : [];
}

export const COMPLETIONS_ID = 'completions';
export const completionId = (index: number): string => `${COMPLETIONS_ID}-${index}`;

export function CompletionList({ items, active, accept }: { items: Completion[]; active: number; accept(item: Completion): void }): VNode {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void list.current?.children[active]?.scrollIntoView({ block: 'nearest' }), [active]);
  return (
    <ul
      class="completions"
      ref={list}
      id={COMPLETIONS_ID}
      role="listbox"
      aria-label="Completions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, at) => (
        <li key={item.insert} id={completionId(at)} role="option" aria-selected={at === active} onClick={() => accept(item)}>
          {item.file && <Icon name="file" />}
          <span>{printable(item.name)}</span>
          <span class="detail clip">{printable(item.detail)}</span>
        </li>
      ))}
    </ul>
  );
}
