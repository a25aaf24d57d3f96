import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { dialectFor } from './model-server/dialects';
import { Script, type Message } from './model-server/script';

export interface ModelRequest {
  model: string;
  key: string | undefined;
  system: string;
  messages: Message[];
  /** The names of the tools on offer. */
  tools: string[];
  /** Every message's text, joined. */
  text: string;
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

export const MODELS = ['scripted-a', 'scripted-b'];

/**
 * A model on loopback that does what the newest prompt's directives say, in order, and then answers "Done.":
 *
 *     [[say TEXT]]  [[think TEXT]]  [[read PATH]]  [[write PATH | TEXT]]  [[edit PATH | OLD | NEW]]  [[bash COMMAND]]
 *     [[verify]]  [[tool NAME | JSON]]  [[fail STATUS]]  [[pause]]
 *
 * `\n` is a line break and `{model}` the model's id. `[[pause]]` holds the reply open the first time that its prompt reaches it.
 * With `key`, any other key gets a 401.
 */
export async function startModelServer(options: { key?: string } = {}) {
  const requests: ModelRequest[] = [];
  const script = new Script();
  const held: (() => void)[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const json = (status: number, body: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const refuse = (status: number, message: string) => json(status, { error: { message } });
    const { url = '', headers } = request;
    const key = headers.authorization?.replace('Bearer ', '') ?? (headers['x-api-key'] as string | undefined);
    if (options.key && key !== options.key) return refuse(401, `Incorrect API key provided: ${key}`);
    if (url === '/v1/models') return json(200, { object: 'list', data: MODELS.map((id) => ({ id, object: 'model' })) });
    const dialect = request.method === 'POST' ? dialectFor(url) : undefined;
    if (!dialect) return refuse(404, 'Not found');

    const body = JSON.parse(await text(request));
    const heard = dialect.read(body, url);
    requests.push({
      ...heard,
      key,
      tools: heard.tools.map((tool) => tool.name),
      text: heard.messages.map((message) => message.text).join('\n'),
    });
    const reply = script.reply(heard);
    if (reply.fail) return refuse(reply.fail, `Scripted failure ${reply.fail}`);
    if (!body.stream && !url.includes('stream')) return json(200, dialect.whole(reply.text));

    const send = (events: any[]) =>
      events.forEach((event) => response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`));
    const { first, last } = dialect.stream(reply, heard.model);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    send(first);
    if (reply.pause) {
      const released = new Promise<void>((resolve) => held.push(resolve));
      server.emit('paused');
      await released;
    }
    send(last);
    response.end(dialect.end);
  }

  const server = createServer((request, response) => answer(request, response).catch((error) => response.destroy(error)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  let seenPauses = 0;

  return {
    origin,
    /** For `agents.pi.baseUrl`. */
    url: `${origin}/v1`,
    requests,
    /** The newest request that offered tools, which leaves out an agent's side requests. */
    last: () => requests.findLast((request) => request.tools.length > 0)!,
    /** Resolves once one more reply is held by `[[pause]]`. */
    async paused() {
      for (seenPauses++; held.length < seenPauses;) await once(server, 'paused');
    },
    /** Lets the held replies finish. */
    release: () => held.forEach((resolve) => resolve()),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
