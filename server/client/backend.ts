import type { CancellationToken, Disposable } from 'vscode-jsonrpc/node';
import type { Backend, CallOptions, ChatRelay, Notifications, Topic } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { refusalOf, signalOf, toResponseError, withToken } from '../protocol/calls';
import type { ClientFacts, Method, Params, Result } from '../protocol/requests';
import { CHAT, CHAT_PART, PROGRESS, type ChatPart, type ChatRequest, type Progress } from '../protocol/wire';
import { homeOf } from './home';

/** What a LanguageClient and a plain JSON-RPC connection have in common. */
export interface Channel {
  sendRequest<R>(method: string, params: object, token: CancellationToken): Promise<R>;
  sendNotification(method: string, params: object): Promise<void>;
  onRequest(method: string, handler: (params: ChatRequest, token: CancellationToken) => Promise<null>): Disposable;
  onNotification<P>(method: string, handler: (params: P) => void): Disposable;
}

/** A client that has nothing but its environment, and answers no questions. */
export function plainFacts(env: NodeJS.ProcessEnv = process.env): ClientFacts {
  // Left in, the variable would turn an Electron app that an agent starts into plain Node.
  const { ELECTRON_RUN_AS_NODE, ...kept } = env as Record<string, string>;
  if (kept.OFFSHOOT_HOME) kept.OFFSHOOT_HOME = homeOf({ env });
  return { env: kept, answers: 'none', keys: {}, editorModels: [], unsaved: [] };
}

function serveChat(channel: Channel, relay: ChatRelay): void {
  channel.onRequest(CHAT, async ({ id, chat }, token) => {
    let sent: Promise<unknown> = Promise.resolve();
    const send = (part: ChatPart['part']): void => {
      sent = sent.then(() => channel.sendNotification(CHAT_PART, { id, part } satisfies ChatPart)).catch(() => undefined);
    };
    try {
      await relay(chat, send, signalOf(token));
      return null;
    } catch (error) {
      throw toResponseError(error);
    } finally {
      await sent;
    }
  });
}

const LOST = "The connection to Offshoot's backend was lost. Try again: it starts by itself, and finishes or undoes what it was doing.";

/** The typed backend behind a channel. Call it once for each channel. */
export function backendOver(channel: Channel, chat?: ChatRelay): Backend {
  const listeners = new Map<Topic, Set<(payload: never) => void>>();
  const reporters = new Map<number, CallOptions['onProgress']>();
  let calls = 0;

  channel.onNotification(PROGRESS, ({ progressToken, message }: Progress) => reporters.get(progressToken)?.(message));
  if (chat) serveChat(channel, chat);

  return {
    async call<M extends Method>(method: M, params: Params<M>, { signal, onProgress }: CallOptions = {}): Promise<Result<M>> {
      const progressToken = ++calls;
      reporters.set(progressToken, onProgress);
      try {
        return await withToken(signal, (token) =>
          channel.sendRequest<Result<M>>(method, onProgress ? { ...params, progressToken } : params, token),
        );
      } catch (error) {
        throw refusalOf(error) ?? new OffshootError('BACKEND_UNAVAILABLE', LOST);
      } finally {
        reporters.delete(progressToken);
      }
    },

    on<T extends Topic>(topic: T, listener: (payload: Notifications[T]) => void): Disposable {
      const group = listeners.get(topic) ?? new Set();
      if (!listeners.has(topic)) {
        listeners.set(topic, group);
        channel.onNotification(topic, (payload: never) => [...group].forEach((each) => each(payload)));
      }
      group.add(listener);
      return { dispose: () => group.delete(listener) };
    },
  };
}
