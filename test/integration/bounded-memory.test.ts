import { once } from 'node:events';
import { linkSync, mkdirSync, renameSync, statSync, truncateSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../server/protocol/projects';
import { usageOf } from '../soak/usage';
import { write } from '../support/folders';
import { project, refusal } from '../support/threads';

const MIB = 2 ** 20;
const HEAP_MIB = 96;
/** Buffers lie outside the heap, so the whole process is measured too. */
const MOST_MIB = 200;

function capped(config: { limits?: object; verify?: object } = {}, plain = false) {
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB}` };
  const made = project({ 'a.txt': 'a\n' }, { plain, env, config: { threads: { spares: 0 }, ...config } });
  const expectBounded = (mostMib = MOST_MIB) => {
    expect(made.backend.log.match(/started as process/g)).toHaveLength(1);
    expect(usageOf(made.backend.pid).peakMemory).toBeLessThan(mostMib);
  };
  return { ...made, expectBounded };
}

function sparse(root: string, path: string, bytes: number) {
  write(root, { [path]: path });
  truncateSync(join(root, path), bytes);
}

test('an untracked file at the limit is captured and landed as a stream, and a huge one is never read', async () => {
  const { path, start, expectBounded } = capped();
  const thread = await start();
  sparse(thread.tree, 'large', DEFAULT_LIMITS.untrackedFileBytes);
  sparse(thread.tree, 'huge', 500 * 1024 * MIB);
  expect((await thread.call('changeset/get', { hunks: true })).skipped).toMatchObject([{ path: 'huge' }]);
  await thread.land();
  expect(statSync(join(path, 'large')).size).toBe(DEFAULT_LIMITS.untrackedFileBytes);
  expectBounded();
});

test('a folder past the limit on bytes is refused unread', async () => {
  const { path, start, expectBounded } = capped({}, true);
  for (let n = 0; n < 500; n++) sparse(path, `part-${n}`, DEFAULT_LIMITS.untrackedFileBytes);
  expect(await refusal(start())).toMatchObject({ code: 'FILES_REQUIRED', message: expect.stringContaining('limits.copyBytes') });
  expectBounded();
});

test('a folder past the limit on files is refused, and as many ignored files are counted', { timeout: 300_000 }, async () => {
  const { backend, path, start, expectBounded } = capped({}, true);
  const thread = await start();
  for (let folder = 0; folder <= DEFAULT_LIMITS.copyFiles / 1000; folder++) {
    mkdirSync(join(path, `many/${folder}`), { recursive: true });
    write(path, { [`many/${folder}/0`]: '' });
    for (let n = 1; n < 1000; n++) linkSync(`${path}/many/${folder}/0`, `${path}/many/${folder}/${n}`);
  }
  expect(await refusal(start())).toMatchObject({ code: 'FILES_REQUIRED', message: expect.stringContaining('limits.copyFiles') });
  renameSync(join(path, 'many'), join(thread.tree, 'node_modules'));
  expect((await backend.call('storage/report', {})).projects[0]!.trees[0]!.bytes).toBeGreaterThan(100_000);
  expectBounded(300);
});

test('a check and a command that flood their output end at the time limit, with only the end kept', async () => {
  const { start, expectBounded } = capped({ limits: { commandSeconds: 1 }, verify: { commands: ['yes'] } });
  const thread = await start();
  await thread.sh('echo b > a.txt');
  const [check] = (await thread.call('changeset/verify')).checks;
  expect(check).toMatchObject({ outcome: 'timedOut', truncated: true });
  const { text } = await thread.call('run/ask', { text: "yes | tr -d '\\n'" });
  for (const output of [check.output, text]) expect(output.length).toBeLessThan(DEFAULT_LIMITS.commandOutputBytes + 200);
  expectBounded();
});

test('a prompt and a config file past the limit are refused', async () => {
  const { backend, path, start, expectBounded } = capped();
  const thread = await start();
  expect((await refusal(thread.call('run/ask', { text: 'x'.repeat(DEFAULT_LIMITS.inputBytes + 1) }))).message).toContain(
    'limits.inputBytes',
  );
  sparse(path, '.offshoot/config.json', 4096 * MIB);
  expect((await refusal(backend.call('project/trust', { project: path }))).message).toContain('limits.inputBytes');
  expectBounded();
});

test('an HTTP body without end is cut off', async () => {
  const { backend, expectBounded } = capped();
  const { child } = backend.spawnCli(['serve']);
  const { url, token } = JSON.parse(String(await once(child.stdout, 'data')));
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const post = request(new URL('/api/threads', url), { method: 'POST', headers });
  const spaces = Buffer.alloc(MIB, ' ');
  new Readable({
    read() {
      this.push(spaces);
    },
  }).pipe(post);
  // The server may close the connection before its refusal has been read.
  const ending = await new Promise((resolve) =>
    post.on('response', ({ statusCode }) => resolve(statusCode)).on('error', ({ code }: any) => resolve(code)),
  );
  post.destroy();
  expect([413, 'EPIPE', 'ECONNRESET']).toContain(ending);
  expect(usageOf(child.pid!).peakMemory).toBeLessThan(MOST_MIB);
  await backend.start();
  expectBounded();
});
