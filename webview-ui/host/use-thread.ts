import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import { applyThreadEvent, type ThreadDetail } from '../../server/protocol/threads';
import { call } from './bridge';
import { useSignal, type Loading } from './hooks';

/** However fast an agent streams, the page is drawn at most this often. */
const DRAW_MS = 40;

/** A thread, kept current by its events. */
export function useThread(id: string): Loading<ThreadDetail> {
  const [state, setState] = useState<{ value?: ThreadDetail; error?: ErrorBody }>({});
  const live = useRef<{ thread?: ThreadDetail; timer?: number }>({}).current;

  function reload(): void {
    // Events that come before the answer are already in it.
    live.thread = undefined;
    call('thread/watch', { thread: id }).then(
      (value) => setState({ value: (live.thread = value) }),
      (error: unknown) => setState((last) => ({ value: last.value, error: toErrorBody(error) })),
    );
  }

  useLayoutEffect(reload, []);
  useSignal('reconnected', reload);
  useSignal('thread/event', ({ thread, event }) => {
    if (thread !== id || !live.thread) return;
    live.thread = applyThreadEvent(live.thread, event);
    live.timer ??= setTimeout(() => {
      live.timer = undefined;
      if (live.thread) setState({ value: live.thread });
    }, DRAW_MS);
  });
  return { ...state, reload };
}
