import { Hono, type Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as Type from 'typebox';
import { quoteRemarks } from '../client/review';
import { PERMISSION_MODES } from '../protocol/agents';
import type { Backend } from '../protocol/connection';
import type { RunResult, ThreadEvent } from '../protocol/threads';
import type { Gateway } from './gateway';
import { body, fields, files, ordinal, word } from './input';

const { Optional } = Type;

const changeset = Optional(Type.Enum(['auto', 'keep']));
const questions = Optional(Type.Enum(['deny', 'wait']));
const choice = {
  agent: Optional(word),
  model: Optional(word),
  thinking: Optional(word),
  mode: Optional(Type.Enum(PERMISSION_MODES)),
  systemPrompt: Optional(word),
};
const remark = fields({ path: word, line: ordinal, endLine: Optional(ordinal), side: Optional(Type.Enum(['base', 'tree'])), text: word });

const prompting = body({ text: word, ...choice, files, changeset, questions });
const continuing = body({ changeset, questions });
const reviewing = body({ comments: Type.Array(remark, { minItems: 1 }), questions });
const resolving = body({ questions });
const trying = body({ text: word, ways: Type.Array(fields(choice), { minItems: 1 }) });
const answering = body({ question: word, option: word });

/** The thread as it is, and then each of its events, until the client, the thread or the backend goes. */
async function streamEvents(context: Context, gateway: Gateway, thread: string): Promise<Response> {
  const connection = await gateway.open();
  const early: ThreadEvent[] = [];
  let deliver = (event: ThreadEvent): void => void early.push(event);
  connection.on('thread/event', ({ event }) => deliver(event));
  const detail = await connection.call('thread/watch', { thread }).catch((error: unknown) => {
    connection.close();
    throw error;
  });
  return streamSSE(context, async (stream) => {
    let sent = stream.writeSSE({ event: 'thread', data: JSON.stringify({ type: 'thread', thread: detail }) });
    deliver = (event) => {
      sent = sent.then(() => stream.writeSSE({ event: event.type, data: JSON.stringify(event) }));
      if (event.type === 'deleted') connection.close();
    };
    early.forEach(deliver);
    stream.onAbort(connection.close);
    if (context.req.raw.signal.aborted) connection.close();
    await connection.closed;
    await sent;
  });
}

export function runRoutes(gateway: Gateway): Hono {
  const api = new Hono();

  /** With `wait`, the request stands in for a terminal: the run's questions wait for an answer. */
  async function run(
    context: Context,
    policy: 'deny' | 'wait' | undefined,
    start: (backend: Pick<Backend, 'call'>) => Promise<RunResult>,
  ): Promise<Response> {
    if (policy !== 'wait') return context.json(await start(gateway));
    const connection = await gateway.open({ answers: 'own' });
    return context.json(await start(connection).finally(connection.close));
  }

  api.post('/threads/:id/prompts', async (c) => {
    const { text, files: paths, changeset, questions, ...choice } = await prompting(c);
    const attachments = paths?.map((path) => ({ path }));
    return run(c, questions, (backend) => backend.call('run/ask', { thread: c.req.param('id'), text, attachments, choice, changeset }));
  });
  api.post('/threads/:id/continue', async (c) => {
    const { changeset, questions } = await continuing(c);
    return run(c, questions, (backend) => backend.call('run/continue', { thread: c.req.param('id'), changeset }));
  });
  api.post('/changesets/:id/review', async (c) => {
    const thread = c.req.param('id');
    const { comments, questions } = await reviewing(c);
    return run(c, questions, async (backend) =>
      backend.call('run/review', { thread, comments: await quoteRemarks(backend, thread, comments) }),
    );
  });
  api.post('/changesets/:id/resolve/agent', async (c) => {
    return run(c, (await resolving(c)).questions, (backend) => backend.call('run/resolveConflicts', { thread: c.req.param('id') }));
  });

  api.post('/threads/:id/try', async (c) =>
    c.json(await gateway.call('thread/tryWays', { thread: c.req.param('id'), ...(await trying(c)) })),
  );
  api.post('/threads/:id/setup', async (c) => c.json(await gateway.call('tree/setup', { thread: c.req.param('id') })));
  api.post('/threads/:id/cancel', async (c) => c.json(await gateway.call('run/cancel', { thread: c.req.param('id') })));
  api.post('/threads/:id/answer', async (c) => {
    const answer = await answering(c);
    await gateway.call('run/answer', { thread: c.req.param('id'), ...answer });
    return c.json(answer);
  });
  api.get('/threads/:id/events', (c) => streamEvents(c, gateway, c.req.param('id')));

  return api;
}
