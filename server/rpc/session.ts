import type { Socket } from 'node:net';
import { createConnection, type CancellationToken, type Connection, type WatchDog } from 'vscode-languageserver';
import { createProtocolConnection, SocketMessageReader } from 'vscode-languageserver/node';
import type { Core } from '../core/core';
import { refusalOf, signalOf, toResponseError, withToken } from '../protocol/calls';
import type { Call, ChatRelay, Client, Handlers } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { ClientFacts, Method } from '../protocol/requests';
import { SocketWriter } from '../protocol/socket';
import { CHAT, CHAT_PART, PROGRESS, type ChatPart, type ChatRequest, type Progress } from '../protocol/wire';
import { log } from '../system/log';
import type { Lifetime } from './lifetime';

export interface Service {
  core: Core;
  lifetime: Lifetime;
  handlers: Handlers;
}

function chatOver(connection: Connection): ChatRelay {
  const listeners = new Map<number, (part: ChatPart['part']) => void>();
  let chats = 0;
  connection.onNotification(CHAT_PART, ({ id, part }: ChatPart) => listeners.get(id)?.(part));
  return async (chat, onPart, signal) => {
    const id = ++chats;
    listeners.set(id, onPart);
    try {
      await withToken(signal, (token) => connection.sendRequest(CHAT, { id, chat } satisfies ChatRequest, token));
    } catch (error) {
      throw (
        refusalOf(error) ??
        new OffshootError('NO_MODEL', "The window that offered the editor's models has gone. Open one, or choose another model.")
      );
    } finally {
      listeners.delete(id);
    }
  };
}

/** Serves one client until its socket closes. Its requests and runs go on after that. */
export function openSession(socket: Socket, { core, lifetime, handlers }: Service): void {
  // The stock watchdog ends the whole process with its first client.
  const watchDog: WatchDog = { shutdownReceived: false, initialize: () => undefined, exit: () => void socket.end() };
  const connection = createConnection(() => createProtocolConnection(new SocketMessageReader(socket), new SocketWriter(socket)), watchDog);
  const notify = (method: string, params: object): void => {
    if (socket.writable) connection.sendNotification(method, params).catch((error: unknown) => log(`Could not send ${method}`, error));
  };
  const facts: ClientFacts = { env: {}, answers: 'none', keys: {}, editorModels: [], unsaved: [] };
  const client: Client = { facts, notify, chat: chatOver(connection) };

  async function answer(method: string, { progressToken, ...params }: Partial<Progress>, token: CancellationToken): Promise<unknown> {
    if (!Object.hasOwn(handlers, method)) {
      throw new OffshootError(
        'BAD_REQUEST',
        `The running backend has no method "${method}". If it is an older build, run \`offshoot stop\`.`,
      );
    }
    if (lifetime.stopping) throw new OffshootError('BACKEND_UNAVAILABLE', "Offshoot's backend is stopping. Try again in a moment.");
    const progress = (message: string): void => {
      if (progressToken !== undefined) notify(PROGRESS, { progressToken, message } satisfies Progress);
    };
    const call: Call = { client, signal: signalOf(token), progress };
    return lifetime.during<unknown>(() => handlers[method as Method](params as never, call));
  }

  connection.onInitialize(({ initializationOptions }) => {
    Object.assign(facts, initializationOptions);
    core.connect(client);
    return { capabilities: {}, serverInfo: { name: 'Offshoot' } };
  });
  connection.onRequest((method, params, token) =>
    answer(method, (params ?? {}) as Partial<Progress>, token).catch((error: unknown) => {
      const response = toResponseError(error);
      if (response.data?.code === 'INTERNAL' || response.data?.code === 'IO_FAILED') log(`${method} failed`, error);
      return response;
    }),
  );

  lifetime.clientJoined();
  socket.once('close', () => {
    connection.dispose();
    lifetime.clientLeft();
    core.disconnect(client);
  });
  connection.listen();
}
