import type { EditorChat, EditorChatPart } from './agents';
import type { ClientFacts, Method, Params, Result } from './requests';
import type { ThreadEvent, ThreadSummary } from './threads';

export interface Notifications {
  /** To every client. It also means that the thread's changeset may have changed. */
  'thread/changed': ThreadSummary;
  'thread/removed': { thread: string };
  /** To the clients that watch the thread. */
  'thread/event': { thread: string; event: ThreadEvent };
  /** Its settings, trust or history. */
  'project/changed': { project: string };
  'storage/changed': Record<string, never>;
}

export type Topic = keyof Notifications;

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

/** The backend, as every client sees it. A refusal rejects with an OffshootError. */
export interface Backend {
  call<M extends Method>(method: M, params: Params<M>, options?: CallOptions): Promise<Result<M>>;
  on<T extends Topic>(topic: T, listener: (payload: Notifications[T]) => void): { dispose(): void };
}

export type ChatRelay = (chat: EditorChat, onPart: (part: EditorChatPart) => void, signal: AbortSignal) => Promise<void>;

/** One connected client, as the backend sees it. */
export interface Client {
  facts: ClientFacts;
  notify<T extends Topic>(topic: T, payload: Notifications[T]): void;
  chat: ChatRelay;
}

/** One request in progress. */
export interface Call {
  client: Client;
  signal: AbortSignal;
  progress(message: string): void;
}

export type Handlers = { [M in Method]: (params: Params<M>, call: Call) => Result<M> | Promise<Result<M>> };
