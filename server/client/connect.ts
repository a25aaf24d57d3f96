import { createMessageConnection, SocketMessageReader } from 'vscode-jsonrpc/node';
import type { Backend, ChatRelay } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { ClientFacts } from '../protocol/requests';
import { SocketWriter } from '../protocol/socket';
import { backendOver, plainFacts } from './backend';
import type { Target } from './home';
import { reachBackend } from './reach';

/** Messages that arrived just before the socket closed are still in the connection's queue. */
const DRAIN_MS = 25;

export interface Connection extends Backend {
  /** The backend's process. */
  pid: number;
  /** Settles when either side has ended the connection. */
  closed: Promise<void>;
  close(): void;
}

/** A connection for a client that is not an editor. It starts the backend when none runs. */
export async function connect(target: Target, facts: Partial<ClientFacts> = {}, chat?: ChatRelay): Promise<Connection> {
  const { socket, pid } = await reachBackend(target);
  const channel = createMessageConnection(new SocketMessageReader(socket), new SocketWriter(socket));
  const close = (): void => {
    channel.dispose();
    socket.destroy();
  };
  const closed = new Promise<void>((resolve) =>
    socket.once('close', () => {
      resolve();
      if (channel.hasPendingResponse()) setTimeout(close, DRAIN_MS);
    }),
  );
  const backend = backendOver(channel, chat);
  channel.listen();

  const initializationOptions: ClientFacts = { ...plainFacts(target.env), ...facts };
  await channel.sendRequest('initialize', { processId: null, rootUri: null, capabilities: {}, initializationOptions }).catch(() => {
    close();
    throw new OffshootError('BACKEND_UNAVAILABLE', "Offshoot's backend ended while this client connected. Try again.");
  });
  return { ...backend, pid, closed, close };
}
