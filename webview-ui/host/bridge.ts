import type { CommandName, Commands } from '../../server/protocol/commands';
import { OffshootError } from '../../server/protocol/errors';
import type { Method, Params, Result } from '../../server/protocol/requests';
import type { ActionName, Actions, FromPage, PageRequest, Reply, Signal, Signals, ToPage } from '../../server/protocol/webview';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

const editor = acquireVsCodeApi();
const waiting = new Map<string, (reply: Reply) => void>();
const signals = new EventTarget();

window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => {
  if (data.type === 'signal') signals.dispatchEvent(new CustomEvent(data.signal, { detail: data.payload }));
  if (data.type === 'reply') waiting.get(data.id)?.(data);
});

function request<T>(message: PageRequest): Promise<T> {
  // Not a counter: the answer to a long request may outlive the page that asked.
  const id = crypto.randomUUID();
  return new Promise((resolve, reject) => {
    waiting.set(id, ({ result, error }) => {
      waiting.delete(id);
      if (error) reject(OffshootError.from(error));
      else resolve(result as T);
    });
    editor.postMessage({ ...message, id });
  });
}

export function announceReady(): void {
  editor.postMessage({ type: 'ready' });
}

export function call<M extends Method>(name: M, argument: Params<M>): Promise<Result<M>> {
  return request({ type: 'call', name, argument });
}

/** Resolves when the editor's flow has ended. */
export function command<C extends CommandName>(name: C, argument: Commands[C]): Promise<void> {
  return request({ type: 'command', name, argument });
}

export function action<A extends ActionName>(name: A, ...[argument]: Parameters<Actions[A]>): Promise<ReturnType<Actions[A]>> {
  return request({ type: 'action', name, argument });
}

export function on<S extends Signal>(signal: S, listener: (payload: Signals[S]) => void): () => void {
  const handle = (event: Event): void => listener((event as CustomEvent<Signals[S]>).detail);
  signals.addEventListener(signal, handle);
  return () => signals.removeEventListener(signal, handle);
}

/** The editor keeps these for as long as the tab is open, through window reloads. */
export function remember(key: string, value: unknown): void {
  editor.setState({ ...editor.getState(), [key]: value });
}

export function recall(key: string): unknown {
  return editor.getState()?.[key];
}
