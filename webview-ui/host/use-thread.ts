import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import { applyThreadEvent, type ThreadDetail } from '../../server/protocol/threads';
import { action } from './bridge';
import { useSignal, type Loading } from './hooks';

/** However fast an agent streams, the page is drawn at most this often. */
const DRAW_MS = 40;

export interface LiveThread extends Loading<ThreadDetail> {
  /** How many of the first prompts are only outlines. */
  hidden: number;
  reveal(prompts: number): Promise<void>;
}

/** The panel's thread, kept current by its events. */
export function useThread(): LiveThread {
  const [state, setState] = useState<{ value?: ThreadDetail; hidden: number; error?: ErrorBody }>({ hidden: 0 });
  const live = useRef<{ thread?: ThreadDetail; hidden?: number; timer?: number }>({}).current;

  function draw(): void {
    live.timer = undefined;
    if (live.thread) setState({ value: live.thread, hidden: live.hidden ?? 0 });
  }

  function reload(): void {
    // Events that come before the answer are already in it.
    live.thread = undefined;
    action('loadThread', { hidden: live.hidden }).then(
      (loaded) => {
        Object.assign(live, loaded);
        draw();
      },
      (error: unknown) => setState((last) => ({ ...last, error: toErrorBody(error) })),
    );
  }

  async function reveal(more: number): Promise<void> {
    const to = live.hidden ?? 0;
    const from = Math.max(0, to - more);
    const prompts = await action('loadPrompts', { from, to });
    if (!live.thread) return;
    live.thread = { ...live.thread, prompts: live.thread.prompts.toSpliced(from, prompts.length, ...prompts) };
    live.hidden = Math.min(from, live.hidden ?? 0);
    draw();
  }

  useLayoutEffect(reload, []);
  useSignal('reconnected', reload);
  useSignal('thread/event', ({ event }) => {
    if (!live.thread) return;
    live.thread = applyThreadEvent(live.thread, event);
    live.timer ??= setTimeout(draw, DRAW_MS);
  });
  return { ...state, reload, reveal };
}
