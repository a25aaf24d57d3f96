import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton, QuietButton, Select } from '../parts/controls';
import type { Editor, Field } from './fields';

interface Editing<T> {
  field: Field;
  value: T;
  change(value: T): void;
}

function ListEditor({ field, value, change, item, example }: Editing<string[]> & Extract<Editor, { kind: 'list' }>): VNode {
  const list = useRef<HTMLDivElement>(null);
  const toFocus = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (toFocus.current !== undefined) list.current?.querySelectorAll<HTMLElement>('textarea, .quiet-button')[toFocus.current]?.focus();
    toFocus.current = undefined;
  });

  function rearrange(items: string[], focus: number): void {
    toFocus.current = focus;
    change(items);
  }
  const insert = (at: number): void => rearrange(value.toSpliced(at, 0, ''), at);

  return (
    <div class="list-editor" ref={list}>
      {value.map((text, at) => (
        <div key={at} class="row">
          <textarea
            class="input mono"
            rows={1}
            value={text}
            placeholder={example}
            spellcheck={false}
            aria-label={`${field.name} ${at + 1}`}
            onInput={({ currentTarget }) => change(value.with(at, currentTarget.value))}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
              event.preventDefault();
              insert(at + 1);
            }}
          />
          <IconButton
            icon="arrow-up"
            label={`Move ${item} ${at + 1} Up`}
            disabled={at === 0}
            onPress={() => rearrange(value.toSpliced(at, 1).toSpliced(at - 1, 0, text), at - 1)}
          />
          <IconButton icon="close" label={`Remove ${item} ${at + 1}`} onPress={() => rearrange(value.toSpliced(at, 1), at)} />
        </div>
      ))}
      <QuietButton icon="add" onPress={() => insert(value.length)}>
        Add {item}
      </QuietButton>
    </div>
  );
}

export function ValueEditor({ field, value, change }: Editing<unknown>): VNode {
  const { name, editor } = field;
  switch (editor.kind) {
    case 'choice':
      return <Select label={name} value={String(value)} options={editor.options} onPick={change} />;
    case 'number':
      // What is not a number goes to the backend as typed, which names the mistake.
      return (
        <input
          class="input"
          type="number"
          min={0}
          aria-label={name}
          value={String(value)}
          onInput={({ currentTarget: { value: typed } }) => change(typed === '' ? typed : Number(typed))}
        />
      );
    case 'list':
      return <ListEditor field={field} value={value as string[]} change={change} {...editor} />;
  }
}
