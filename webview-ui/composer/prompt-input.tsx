import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ThreadDetail } from '../../server/protocol/threads';
import { withAttachment } from '../../server/protocol/webview';
import { useSignal } from '../host/hooks';
import { completionId, CompletionList, COMPLETIONS_ID, useCompletions, wordAt, type Completion } from './completions';
import { slashCommandIn } from './slash-commands';
import type { EditDraft } from './use-draft';

interface InputProps {
  thread: ThreadDetail;
  text: string;
  placeholder: string;
  shell: boolean;
  edit: EditDraft;
  submit(): void;
}

export function PromptInput({ thread, text, placeholder, shell, edit, submit }: InputProps): VNode {
  const input = useRef<HTMLTextAreaElement>(null);
  /** Where the user last typed; 0 closes the completions. */
  const [caret, setCaret] = useState(0);
  const [moves, setMoves] = useState(0);
  const word = shell ? '' : wordAt(text, caret);
  const completions = useCompletions(word, thread);
  const active = ((moves % completions.length) + completions.length) % completions.length;
  const chosen = completions[active];

  const focus = (): void => input.current?.focus();
  function focusIfUnclaimed(): void {
    if (
      document.hasFocus() &&
      document.activeElement === document.body &&
      getSelection()?.type !== 'Range' &&
      !document.body.matches(':active')
    )
      focus();
  }
  useSignal('show', ({ visible }) => visible && document.hasFocus() && focus());
  useLayoutEffect(() => {
    input.current?.setSelectionRange(text.length, text.length);
    const afterClick = (): unknown => setTimeout(focusIfUnclaimed);
    window.addEventListener('focus', afterClick);
    return () => window.removeEventListener('focus', afterClick);
  }, []);
  // Sending, answering and stopping each remove the button that had the focus.
  useEffect(focusIfUnclaimed, [thread.state, thread.prompts.length]);

  function accept({ insert, file }: Completion): void {
    const box = input.current;
    if (!box) return;
    box.setRangeText(insert, caret - word.length, caret, 'end');
    edit((draft) => ({ ...(file ? withAttachment(draft, { path: file }) : draft), text: box.value }));
    setCaret(0);
  }

  function actionFor(key: string): (() => void) | undefined {
    if (key === 'Enter' && (!chosen || (slashCommandIn(text) && chosen.name === text))) return submit;
    if (!chosen) {
      const previous = thread.prompts.at(-1)?.text;
      return key === 'ArrowUp' && text === '' && previous ? () => edit((draft) => ({ ...draft, text: previous })) : undefined;
    }
    if (key === 'Enter' || key === 'Tab') return () => accept(chosen);
    return { ArrowDown: () => setMoves(moves + 1), ArrowUp: () => setMoves(moves - 1), Escape: () => setCaret(0) }[key];
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.shiftKey) return;
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(event.key)) setCaret(0);
    const act = actionFor(event.key);
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  }

  return (
    <>
      {chosen && <CompletionList items={completions} active={active} accept={accept} />}
      <textarea
        ref={input}
        class={shell ? 'mono' : ''}
        rows={2}
        value={text}
        placeholder={placeholder}
        spellcheck={false}
        aria-label="Prompt"
        aria-autocomplete="list"
        aria-controls={chosen && COMPLETIONS_ID}
        aria-activedescendant={chosen && completionId(active)}
        onKeyDown={onKeyDown}
        onBlur={() => setCaret(0)}
        onClick={() => setCaret(0)}
        onInput={({ currentTarget: { value, selectionEnd } }) => {
          edit((draft) => ({ ...draft, text: value }));
          setCaret(selectionEnd);
          setMoves(0);
        }}
      />
    </>
  );
}
