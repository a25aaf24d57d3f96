import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { contents, git, read, repository, write } from '../support/folders';
import { runExamples } from '../support/manual';
import { startModelServer } from '../support/model-server';
import { RunningBackend } from '../support/running-backend';

const SOON = { timeout: 30_000, interval: 20 };
const BODY_LIMIT = 100_000;
const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n' };

const backend = new RunningBackend({ config: { threads: { spares: 0 }, limits: { inputBytes: BODY_LIMIT } } });
let served: { url: string; token: string };

beforeAll(async () => {
  const { output } = backend.spawnCli(['serve']);
  while (!output.stdout.endsWith('\n') && !output.stderr) await new Promise((resolve) => setTimeout(resolve, 20));
  served = JSON.parse(output.stdout || output.stderr);
});
afterAll(() => backend.dispose());

function send(method: string, route: string, body?: unknown, headers: Record<string, string> = {}) {
  return new Promise<{ status: number; json: any }>((resolve, reject) => {
    const options = { method, agent: false, headers: { authorization: `Bearer ${served.token}`, ...headers } };
    request(`${served.url}/api/${route}`, options, async (response) => {
      resolve({ status: response.statusCode!, json: JSON.parse(Buffer.concat(await response.toArray()).toString()) });
    })
      .on('error', reject)
      .end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

async function api(method: string, route: string, body?: object) {
  const { status, json } = await send(method, route, body);
  expect(status, JSON.stringify(json)).toBe(200);
  return json;
}

const refusal = async (...args: Parameters<typeof send>) => send(...args).then(({ status, json }) => [status, json.error?.code]);

let projects = 0;
const newProject = () => repository(join(backend.root, `project-${++projects}`), FILES);

async function staged(text: string) {
  const project = newProject();
  const { id, tree } = await api('POST', 'threads', { project, agent: 'shell' });
  await api('POST', `threads/${id}/prompts`, { text });
  return { project, id, tree };
}

async function eventsOf(id: string) {
  const response = await fetch(`${served.url}/api/threads/${id}/events`, { headers: { authorization: `Bearer ${served.token}` } });
  let received = '';
  const ended = (async () => {
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) received += text;
  })().catch(() => undefined);
  return { ended, all: () => [...received.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data!)) };
}

describe('routes', () => {
  test("the manual's example lands a file", async () => {
    const project = newProject();
    await runExamples('docs/http.md', backend, project, { URL: served.url, TOKEN: served.token });
    expect(read(project, 'hello.txt')).toBe('hello\n');
  });

  test('snapshots are listed, compared and restored, and a thread is forked, archived and deleted', async () => {
    const { project, id, tree } = await staged('echo A > a.txt; echo B > b.txt');
    const taken = await api('POST', `threads/${id}/snapshots`);
    const timeline = await api('GET', `threads/${id}/snapshots`);
    const { files } = await api('GET', `threads/${id}/diff?from=${timeline[0].id}&to=${taken.id}&hunks`);
    expect(files[0].hunks).toContain('+A');

    const { current } = await api('POST', `threads/${id}/restore/preview`, { prompt: 1 });
    await api('POST', `threads/${id}/restore`, { prompt: 1, files: ['a.txt'], expect: current });
    expect(contents(tree.path)).toEqual({ 'a.txt': 'a\n', 'b.txt': 'B\n' });
    await api('POST', `threads/${id}/restore/undo`);
    expect(read(tree.path, 'a.txt')).toBe('A\n');

    const fork = await api('POST', `threads/${id}/fork`, { prompt: 1 });
    await api('PATCH', `threads/${fork.id}`, { title: 'Other' });
    expect((await api('GET', `threads/${fork.id}/manifest`)).identity.parent).toBe(id);
    expect((await api('GET', `compare?threads=${id},${fork.id}`)).diffs[0].files).toHaveLength(2);
    expect(await api('POST', `threads/${fork.id}/archive`)).toMatchObject({ title: 'Other', state: 'archived' });
    expect((await api('GET', `trees?project=${project}`)).projects[0].trees).toHaveLength(2);

    expect(await refusal('DELETE', `threads/${id}`)).toEqual([409, 'WOULD_LOSE_WORK']);
    await api('DELETE', `threads/${id}?confirm=${(await api('GET', `threads/${id}/delete-preview`)).token}`);
    expect(await api('GET', `threads?project=${project}`)).toMatchObject([{ id: fork.id }]);
  });

  test('a changeset is committed, landed in part, undone, updated and dropped', async () => {
    const { project, id } = await staged('echo A > a.txt; echo B > b.txt');
    const [{ token }] = await api('GET', `changesets?project=${project}`);
    await api('POST', `changesets/${id}/commit`, { branch: 'work', message: 'Work', expect: token });
    expect(git(project, 'show', 'work:b.txt')).toBe('B');
    expect((await api('POST', `changesets/${id}/verify`, { expect: token })).status).toBe('none');
    for (const route of ['update', 'verify', 'release'].map((action) => `changesets/${id}/${action}`)) {
      expect(await refusal('POST', route, { expect: 'another' })).toEqual([409, 'STALE']);
      expect(await refusal('POST', route, { files: ['a.txt'] })).toEqual([400, 'BAD_REQUEST']);
    }

    const { landing } = await api('POST', `changesets/${id}/land`, { files: ['a.txt'] });
    expect(contents(project)).toEqual({ ...FILES, 'a.txt': 'A\n' });
    expect(await api('GET', `landings?project=${project}`)).toMatchObject([{ id: landing }]);
    await api('POST', 'landings/undo', { project, landing });
    expect(contents(project)).toEqual(FILES);

    write(project, { 'b.txt': 'mine\n' });
    expect(await send('POST', `changesets/${id}/land`)).toMatchObject({ status: 409, json: { error: { conflicts: [{ path: 'b.txt' }] } } });
    await api('POST', `changesets/${id}/update`);
    expect(await api('GET', `changesets/${id}/conflicts`)).toMatchObject([{ path: 'b.txt' }]);
    await api('POST', `changesets/${id}/resolve`, { path: 'b.txt', take: 'checkout' });
    expect((await api('POST', `changesets/${id}/drop`)).files).toMatchObject([{ path: 'a.txt' }]);
    expect(contents(project)).toEqual({ ...FILES, 'b.txt': 'mine\n' });
  });

  test('events stream while a run holds its changeset, until the thread is deleted', async () => {
    const { id } = await staged('true');
    const events = await eventsOf(id);
    const run = api('POST', `threads/${id}/prompts`, { text: 'echo $((40 + 2))!; sleep 60' });
    await expect.poll(() => JSON.stringify(events.all()), SOON).toContain('42!');
    expect(await refusal('POST', `changesets/${id}/release`)).toEqual([409, 'RUN_ACTIVE']);
    await api('POST', `threads/${id}/cancel`);
    expect((await run).stopReason).toBe('cancelled');
    await api('DELETE', `threads/${id}`);
    await events.ended;
    expect([events.all()[0].type, events.all().at(-1).type]).toEqual(['thread', 'deleted']);
  });

  test('a question waits for its answer when asked to, and comments reach the agent', async () => {
    const model = await startModelServer();
    onTestFinished(() => model.close());
    const project = newProject();
    await backend.call('project/save', {
      project,
      layer: 'user',
      values: { 'agents.pi.baseUrl': model.url, 'agents.pi.model': 'scripted-a' },
    });
    const { id } = await api('POST', 'threads', { project });
    const events = await eventsOf(id);
    const run = api('POST', `threads/${id}/prompts`, { text: '[[write c.txt | quoted line]]', questions: 'wait' });
    const question = () => events.all().find(({ output }) => output?.item?.kind === 'question')?.output.item.id;
    await expect.poll(question, SOON).toBeDefined();
    await api('POST', `threads/${id}/answer`, { question: question(), option: 'allow' });
    expect((await run).changeset.files).toMatchObject([{ path: 'c.txt' }]);

    await api('POST', `changesets/${id}/review`, { comments: [{ path: 'c.txt', line: 1, text: 'Say more.' }] });
    expect(model.last().text).toContain('Say more.');
  });

  test('it goes on after the backend is killed', async () => {
    const { id } = await staged('echo A > a.txt');
    await backend.kill();
    await expect.poll(async () => (await send('GET', `threads/${id}`)).json.promptCount, SOON).toBe(1);
  });
});

test('bad requests get a coded error, and change nothing', async () => {
  const { project, id } = await staged('echo A > a.txt');
  const land = `changesets/${id}/land`;
  const big = JSON.stringify({ expect: 'x'.repeat(BODY_LIMIT) });
  const cases: [Parameters<typeof send>, number, string][] = [
    [['POST', land, {}, { authorization: '' }], 401, 'UNAUTHORIZED'],
    [['POST', land, {}, { authorization: 'Bearer wrong' }], 401, 'UNAUTHORIZED'],
    [['POST', land, {}, { origin: 'https://example.invalid' }], 403, 'FORBIDDEN'],
    [['POST', land, {}, { origin: 'null' }], 403, 'FORBIDDEN'],
    [['POST', land, {}, { host: 'example.invalid' }], 403, 'FORBIDDEN'],
    [['POST', land, '{"files": '], 400, 'BAD_REQUEST'],
    [['POST', land, '[]'], 400, 'BAD_REQUEST'],
    [['POST', land, { file: ['b.txt'] }], 400, 'BAD_REQUEST'],
    [['POST', land, { files: [] }], 400, 'BAD_REQUEST'],
    [['POST', land, { allow: ['PATCH_CONFLICT'] }], 400, 'BAD_REQUEST'],
    [['POST', land, { expect: 'old' }], 409, 'STALE'],
    [['POST', land, big], 413, 'LIMIT_EXCEEDED'],
    [['POST', land, big, { 'transfer-encoding': 'chunked' }], 413, 'LIMIT_EXCEEDED'],
    [['POST', 'threads', { project: 'relative' }], 400, 'BAD_REQUEST'],
    [['POST', `threads/${id}/restore`, {}], 400, 'BAD_REQUEST'],
    [['POST', `changesets/${id}/review`, { comments: [{ path: 'a.txt', line: 9, text: 'x' }] }], 400, 'BAD_REQUEST'],
    [['GET', 'threads/nothing/events'], 404, 'NOT_FOUND'],
    [['GET', 'nothing'], 404, 'NOT_FOUND'],
  ];
  for (const [args, ...expected] of cases) expect(await refusal(...args), JSON.stringify(args).slice(0, 200)).toEqual(expected);
  expect(contents(project)).toEqual(FILES);
  expect(await api('GET', `threads/${id}`)).toMatchObject({ promptCount: 1, changes: { files: 1 } });

  const taken = await backend.cli('serve', '--port', new URL(served.url).port);
  expect(taken).toMatchObject({ status: 1, stderr: expect.stringContaining('--port') });
});
