import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';
import { connect } from '../../server/client/connect';
import { reachBackend } from '../../server/client/reach';
import { dial, readBuild, readLine, readOwner, writeLine } from '../../server/protocol/socket';
import { testBackend } from '../support/backend';
import { DIST } from '../support/dist';
import { contents, read, repository, scratch } from '../support/folders';
import type { RunningBackend } from '../support/running-backend';

const SOON = { timeout: 20_000, interval: 20 };
const starts = (backend: RunningBackend) => backend.log.match(/started as process/g)?.length;
const newThread = (backend: RunningBackend) =>
  backend.call('thread/new', { project: repository(join(backend.root, 'project'), { 'a.txt': 'a\n' }), choice: { agent: 'shell' } });

/** The build under test, stamped as made `later` milliseconds after it. */
function restamped(later: number) {
  const dist = scratch();
  cpSync(DIST, dist, { recursive: true, filter: (path) => path === DIST || /(backend|worker|cli)\.js$/.test(path) });
  const { version, builtAt } = readBuild(DIST);
  writeFileSync(join(dist, 'build.json'), JSON.stringify({ version, builtAt: builtAt + later }));
  return dist;
}

/** Starts a run that lasts until the returned function lets it end. */
async function holdRun(backend: RunningBackend) {
  const thread = await newThread(backend);
  const run = backend.call('run/ask', {
    thread: thread.id,
    text: 'touch started; until [ -e go ]; do sleep 0.02; done; echo $MARK > done.txt',
  });
  run.catch(() => undefined); // most tests drop its connection
  await expect.poll(() => existsSync(join(thread.tree.path, 'started')), SOON).toBe(true);
  return { thread, run, release: () => writeFileSync(join(thread.tree.path, 'go'), '') };
}

describe('starting', () => {
  test('eight commands at once get one backend and eight trees', async () => {
    const backend = testBackend();
    const project = repository(join(backend.root, 'project'), { 'a.txt': 'a\n' });
    const made = await Promise.all(Array.from({ length: 8 }, () => backend.cli('-C', project, 'new', '--json')));
    expect(made.map(({ json }) => read(json.tree.path, 'a.txt'))).toEqual(Array(8).fill('a\n'));
    expect(new Set(made.map(({ json }) => json.tree.path)).size).toBe(8);
    expect(starts(backend)).toBe(1);
  });

  test("clients that race over a killed backend's socket get one successor", async () => {
    const backend = testBackend();
    const { pid: killed } = await backend.start();
    await backend.kill();
    const clients = await Promise.all(Array.from({ length: 4 }, () => backend.connect()));
    expect(new Set(clients.map(({ pid }) => pid))).toEqual(new Set([backend.pid]));
    expect(backend.pid).not.toBe(killed);
    expect(starts(backend)).toBe(2);
  });

  test('a home that is deep, linked and open to others works, and becomes private', async () => {
    const real = join(scratch(), 'long name '.repeat(12).trim());
    mkdirSync(join(real, 'run', 'owner'), { recursive: true, mode: 0o755 });
    writeFileSync(join(real, 'run', 'owner', 'torn'), '');
    const link = join(scratch(), 'link');
    symlinkSync(real, link);
    const backend = testBackend({ home: link });
    expect((await newThread(backend)).tree.path).toContain(real);
    expect(statSync(real).mode & 0o777).toBe(0o700);
    expect((await connect({ dist: DIST, env: { OFFSHOOT_HOME: real } })).pid).toBe(backend.pid);
  });

  test('a home that cannot be made is named, with the remedy', async () => {
    const file = join(scratch(), 'file');
    writeFileSync(file, '');
    const { status, json } = await testBackend().cli({ env: { OFFSHOOT_HOME: file } }, 'list', '--json');
    expect(status).toBe(1);
    expect(json.error.message).toContain('OFFSHOOT_HOME');
  });

  test('a backend that dies as it starts points to its log', async () => {
    const dist = restamped(0);
    writeFileSync(join(dist, 'backend.js'), 'throw new Error("broken build")');
    const backend = testBackend({ dist });
    await expect(backend.start()).rejects.toMatchObject({ code: 'BACKEND_UNAVAILABLE', message: expect.stringContaining('backend.log') });
    expect(backend.log).toContain('broken build');
  });

  test('data of a newer format is refused untouched', async () => {
    const backend = testBackend();
    mkdirSync(backend.home);
    writeFileSync(join(backend.home, 'format'), '999\n');
    const before = contents(backend.home);
    await expect(backend.start()).rejects.toMatchObject({ code: 'NEWER_FORMAT' });
    expect(contents(backend.home)).toEqual(before);
    expect(readdirSync(backend.home)).toEqual(['format']);
  });
});

describe('builds', () => {
  test('only a newer build replaces a backend, and only an idle one', async () => {
    const backend = testBackend();
    const [older, newer] = [restamped(-1000), restamped(1000)];
    const pidFor = async (dist: string) => {
      const connection = await connect({ dist, env: backend.env });
      connection.close();
      return connection.pid;
    };
    const { release } = await holdRun(backend);
    const first = backend.pid;
    backend.disconnect();
    expect([await pidFor(older), await pidFor(newer)]).toEqual([first, first]);

    release();
    await expect.poll(() => pidFor(newer), SOON).not.toBe(first);
    const second = backend.pid;
    expect(await pidFor(DIST)).toBe(second);
    await expect.poll(() => readdirSync(join(backend.home, 'builds')), SOON).toHaveLength(1);
  });

  test('a backend outlives the files that it was started from', async () => {
    const dist = restamped(0);
    const backend = testBackend();
    const connection = await connect({ dist, env: backend.env });
    for (const name of readdirSync(dist)) writeFileSync(join(dist, name), 'throw new Error("half updated")');
    const { id } = await newThread(backend);
    expect((await backend.call('run/ask', { thread: id, text: 'echo b > a.txt' })).changeset?.files).toHaveLength(1);
    expect(backend.pid).toBe(connection.pid);
  });

  test('a client of another protocol is told what to do, and one without the token is told nothing', async () => {
    const backend = testBackend();
    await backend.start();
    const { address, token } = readOwner(backend.home)!.owner!;
    const greetingTo = async (hello: object) => {
      const socket = (await dial(address))!;
      writeLine(socket, { token, protocol: 999, build: { version: '99.0.0', builtAt: 0 }, ...hello });
      return readLine(socket).finally(() => socket.destroy());
    };
    expect(await greetingTo({})).toMatchObject({ state: 'refused', error: { message: expect.stringContaining('offshoot stop') } });
    expect(await greetingTo({ token: 'wrong', stop: true })).toBeUndefined();
    expect(await backend.call('thread/list', {})).toEqual([]);
  });
});

describe('a connection', () => {
  test('reports progress, and cancels a call by its signal', async () => {
    const backend = testBackend({ config: { threads: { spares: 0 } } });
    const project = repository(join(backend.root, 'project'), { 'a.txt': 'a\n' });
    const progress: string[] = [];
    const { id, tree } = await backend.call('thread/new', { project }, { onProgress: (message) => progress.push(message) });
    expect(progress).not.toEqual([]);

    const stop = new AbortController();
    const run = backend.call('run/ask', { thread: id, text: '!touch started; sleep 60' }, { signal: stop.signal });
    await expect.poll(() => existsSync(join(tree.path, 'started')), SOON).toBe(true);
    stop.abort();
    expect((await run).stopReason).toBe('cancelled');
  });

  test("relays the editor's model to the agent, with its failures", async () => {
    const backend = testBackend();
    const { id } = await newThread(backend);
    const editorModels = [{ id: 'small', name: 'Small', maxInputTokens: 100_000 }];
    const window = await backend.connect({ answers: 'all', editorModels }, async (chat, onPart) => {
      if (JSON.stringify(chat.messages).includes('Please fail')) throw new Error('The user said no.');
      for (const text of ['In ', 'three ', 'parts.']) onPart({ type: 'text', text });
    });
    const ask = (text: string) => window.call('run/ask', { thread: id, text, choice: { agent: 'pi', model: 'editor/small' } });
    expect((await ask('Hello')).text).toBe('In three parts.');
    expect((await ask('Please fail')).error?.message).toContain('The user said no.');
  });
});

describe('ending', () => {
  test("a language client's shutdown and exit end only its own connection", async () => {
    const backend = testBackend();
    const { socket, pid } = await reachBackend(backend);
    const client = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    client.listen();
    expect(await client.sendRequest('initialize', { processId: process.pid, capabilities: {} })).toHaveProperty('capabilities');
    await expect(client.sendRequest('constructor', {})).rejects.toMatchObject({ data: { code: 'BAD_REQUEST' } });
    await client.sendRequest('shutdown');
    await Promise.all([once(socket, 'close'), client.sendNotification('exit')]);
    expect(await backend.call('backend/settle', {})).toEqual({ pid });
  });

  test("a run has its client's environment, outlives that client, and puts off the idle exit", async () => {
    const backend = testBackend({ env: { OFFSHOOT_IDLE_SECONDS: '0.3' } });
    await backend.call('client/update', { env: { ...backend.env, MARK: 'from the client' } });
    const { thread, release } = await holdRun(backend);
    expect(await backend.call('backend/stop', { onlyIfIdle: true })).toEqual({ stopping: false });
    backend.disconnect();
    await sleep(1000);
    expect(await backend.isRunning()).toBe(true);
    release();
    await expect.poll(() => backend.isRunning(), SOON).toBe(false);
    expect(read(thread.tree.path, 'done.txt')).toBe('from the client\n');
  });

  test.each([
    ['removed', (home: string) => rmSync(home, { recursive: true, maxRetries: 5 })],
    ['moved', (home: string) => renameSync(home, `${home}-moved`)],
  ])('the backend ends when its home is %s', async (_, remove) => {
    const backend = testBackend();
    const { closed } = await backend.start();
    remove(backend.home);
    await closed;
    expect(existsSync(backend.home)).toBe(false);
  });

  test('a call that a kill cuts short is a coded error', async () => {
    const backend = testBackend();
    const { thread, run } = await holdRun(backend);
    process.kill(backend.pid, 'SIGKILL');
    await expect(run).rejects.toMatchObject({ code: 'BACKEND_UNAVAILABLE' });
    expect((await backend.call('thread/summary', { thread: thread.id })).state).toBe('cutOff');
  });

  test('stop returns once the backend has gone, and starts none', async () => {
    const backend = testBackend();
    const { pid } = await backend.start();
    expect((await backend.cli('stop', '--json')).json).toEqual({ stopped: true });
    expect(() => process.kill(pid, 0)).toThrow();
    expect((await backend.cli('stop', '--json')).json).toEqual({ stopped: false });
    expect(starts(backend)).toBe(1);
  });

  test('the log is bounded', async () => {
    const backend = testBackend();
    await backend.start();
    appendFileSync(join(backend.home, 'backend.log'), 'x'.repeat(2 ** 21));
    await expect.poll(() => backend.log.length, SOON).toBeLessThan(1000);
  });
});
