import type * as vscode from 'vscode';
import { CloseAction, ErrorAction, LanguageClient, RevealOutputChannelOn, SocketMessageReader } from 'vscode-languageclient/node';
import { backendOver, plainFacts } from '../../server/client/backend';
import { reachBackend } from '../../server/client/reach';
import type { Backend, ChatRelay } from '../../server/protocol/connection';
import type { ClientFacts } from '../../server/protocol/requests';
import { SocketWriter } from '../../server/protocol/socket';

export interface Session {
  backend: Backend;
  close(): void;
}

interface SessionOptions {
  dist: string;
  log: vscode.LogOutputChannel;
  facts: Partial<ClientFacts>;
  chat: ChatRelay;
  onClosed(): void;
}

/** One connection. It finds or starts the backend, which is shared and outlives the window. */
export async function openSession({ dist, log, facts, chat, onClosed }: SessionOptions): Promise<Session> {
  const { socket, pid } = await reachBackend({ dist });
  const transports = { reader: new SocketMessageReader(socket), writer: new SocketWriter(socket), detached: true };
  const client = new LanguageClient('offshoot', 'Offshoot', () => Promise.resolve(transports), {
    initializationOptions: { ...plainFacts(), answers: 'all', ...facts } satisfies ClientFacts,
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => ({ action: CloseAction.DoNotRestart, handled: true, message: 'The connection to the backend has closed.' }),
    },
  });
  const backend = backendOver(client, chat);
  await client.start();
  socket.once('close', onClosed);
  log.info(`Connected to the backend, process ${pid}.`);
  return { backend, close: () => socket.destroy() };
}
