// An ACP agent that misbehaves as its first argument, or else its prompt, says.
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';

const flaw = process.argv[2];
const never = new Promise(() => undefined);

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  const say = (text) =>
    client.notify('session/update', { sessionId, update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } });
  const text = blocks.map((block) => block.text).join('');
  const wish = blocks.at(-1).text;
  if (wish === 'crash') {
    writeFileSync('half.txt', 'half');
    await say('So far');
    console.error('\x1b[31mout of cheese\x1b[0m');
    process.exit(3);
  }
  if (wish === 'hang') {
    process.on('SIGTERM', () => undefined);
    await say('Hanging');
    await never;
  }
  while (wish === 'flood') await say('x'.repeat(100_000));
  if (wish === 'write') writeFileSync('unasked.txt', '');
  if (wish === 'escapes') for (const piece of ['a\x1b[3', '1mb\x1b]0;title', '\x07c\x08\r', '\n']) await say(piece);
  else await say(`${process.env.WORD ?? ''}${text}`);
  return { stopReason: 'end_turn' };
}

console.log('A banner, before the protocol');
agent()
  .onRequest('initialize', () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest('session/new', () => (flaw === 'login' ? Promise.reject(RequestError.authRequired()) : { sessionId: `s${Date.now()}` }))
  .onRequest('session/prompt', prompt)
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
