import './environment';
import {
  agent,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type AgentContext,
  type NewSessionResponse,
  type ResumeSessionRequest,
} from '@agentclientprotocol/sdk/unstable';
import { Readable, Writable } from 'node:stream';
import { deliverChatPart } from './editor-models';
import { PiSession } from './session';
import { METHODS, trusted, type ChatPart, type PiSetup } from './wire';

/** The version of the bundled pi. The bundler defines it. */
declare const PI_VERSION: string;

let setup: PiSetup | undefined;
let session: PiSession | undefined;

function required<T>(value: T | undefined): T {
  if (value === undefined) throw RequestError.invalidRequest(undefined, 'the session has not been opened');
  return value;
}

/** A fork is opened like any stored conversation: the backend has already cut its file at the fork point. */
async function open({
  params,
  client,
}: {
  params: Partial<ResumeSessionRequest> & { cwd: string };
  client: AgentContext;
}): Promise<NewSessionResponse> {
  session = await PiSession.open(required(setup), params, client);
  return { sessionId: session.id, configOptions: session.options };
}

const connection = agent({ name: 'pi' })
  .onRequest('initialize', ({ params }) => {
    setup = trusted<PiSetup>(params._meta?.setup);
    const sessionCapabilities = { resume: {}, fork: {}, systemPrompt: { mode: { override: {} } } };
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'pi', version: PI_VERSION },
      agentCapabilities: { sessionCapabilities },
    };
  })
  .onRequest('session/new', open)
  .onRequest('session/resume', open)
  .onRequest('session/fork', open)
  .onRequest('session/set_config_option', async ({ params }) => ({
    configOptions: await required(session).choose(params.configId, String(params.value)),
  }))
  .onRequest('session/prompt', ({ params }) => required(session).prompt(params.prompt))
  .onRequest(METHODS.skills, trusted<object>, async () => ({ skills: await required(session).reload() }))
  .onNotification('session/cancel', () => session?.cancel())
  .onNotification(METHODS.chatPart, trusted<ChatPart>, ({ params }) => deliverChatPart(params))
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

void connection.closed.then(() => process.exit());
