import { useEffect, useRef, useState } from 'preact/hooks';
import { isRefusal, toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import type { ThreadDetail } from '../../server/protocol/threads';
import type { Draft } from '../../server/protocol/webview';
import { call } from '../host/bridge';
import { useSignal } from '../host/hooks';
import { isRunning } from '../parts/status';
import type { EditDraft } from './use-draft';

interface Sending {
  /** Sent, and not yet part of the thread. */
  pending: boolean;
  /** It goes when the live run ends well. Changing the draft calls that off. */
  queued: boolean;
  refusal?: ErrorBody;
  send(): void;
  dismiss(): void;
}

/** A prompt leaves the draft only once the thread has recorded it, so a refusal or a reload loses nothing. */
export function useSending(
  { id: thread, state: threadState, prompts }: ThreadDetail,
  present: Draft | undefined,
  edit: EditDraft,
): Sending {
  const [state, setState] = useState<Pick<Sending, 'pending' | 'refusal'>>({ pending: false });
  const [waiting, setWaiting] = useState<Draft>();
  const running = isRunning(threadState);
  const queued = waiting !== undefined && waiting === present;
  const sent = useRef<Draft | undefined>(undefined);

  useSignal('thread/event', ({ event }) => {
    const draft = sent.current;
    if (!draft || event.type !== 'prompt' || event.prompt.text.trim() !== draft.text.trim()) return;
    sent.current = undefined;
    setState({ pending: false });
    edit(({ text, attachments }) => ({
      text: text.startsWith(draft.text) ? text.slice(draft.text.length) : text,
      attachments: attachments.filter((each) => !draft.attachments.includes(each)),
    }));
  });

  function ask(draft: Draft): void {
    if (sent.current) return;
    sent.current = draft;
    setState({ pending: true });
    // Once the prompt is recorded, the transcript tells how its run ended.
    const settle = (refusal?: ErrorBody): void => {
      if (sent.current !== draft) return;
      sent.current = undefined;
      setState({ pending: false, refusal });
    };
    call('run/ask', { thread, text: draft.text.trim(), attachments: draft.attachments }).then(
      ({ error }) => settle(error),
      (error: unknown) => settle(isRefusal(error, 'CANCELLED') ? undefined : toErrorBody(error)),
    );
  }

  useEffect(() => {
    if (running) return;
    if (queued && prompts.at(-1)?.end?.stopReason === 'end_turn') ask(waiting);
    setWaiting(undefined);
  }, [running]);

  function send(): void {
    if (running) setWaiting(present);
    else if (present) ask(present);
  }

  return { ...state, queued, send, dismiss: () => setState({ pending: state.pending }) };
}
