import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startModelServer } from '../support/model-server';
import type { RunningBackend } from '../support/running-backend';
import { edit, figure, median, quiet, sample } from './measure';
import type { BenchProject } from './projects';
import { startThread } from './versus';

const ROUNDS = 5;

/** One operation, as each interface spells it. */
interface Spelling {
  rpc: [method: any, params: object];
  http: [method: string, route: string, body?: object];
  cli: string[];
}

interface Operation {
  name: string;
  /** Untimed. */
  before(round: number): Promise<Spelling> | Spelling;
  after?(result: any, round: number): Promise<unknown> | unknown;
}

async function serve(backend: RunningBackend) {
  const { child, output } = backend.spawnCli(['serve']);
  while (!output.stdout.endsWith('\n')) await sleep(20);
  return { child, ...JSON.parse(output.stdout) };
}

async function operations(backend: RunningBackend, project: BenchProject): Promise<Operation[]> {
  const { id: thread, tree } = await startThread(backend, project);
  const other = (await startThread(backend, project)).id;
  const [ofThread, changeset] = [`threads/${thread}`, `changesets/${thread}`];
  const call = (method: any, params: object = {}): Promise<any> => backend.call(method, { thread, ...params });
  const change = (round: number) => edit(tree.path, project.pick(round), `edit ${Math.random()}`);
  const drop = () => call('changeset/drop');
  const undo = () => backend.call('changeset/undo', { project: project.path });
  const remove = ({ id }: any) => backend.call('thread/delete', { thread: id });
  const edited = (spelling: Spelling) => (round: number) => (change(round), spelling);
  let saved = new Map<string, Buffer>();

  return [
    { name: 'List threads', before: () => ({ rpc: ['thread/list', {}], http: ['GET', 'threads'], cli: ['list'] }) },
    {
      name: 'Snapshot after 5 edits',
      after: drop,
      before: edited({ rpc: ['snapshot/take', { thread }], http: ['POST', `${ofThread}/snapshots`], cli: ['snapshot', thread] }),
    },
    {
      name: 'Changeset with hunks',
      before: edited({
        rpc: ['changeset/get', { thread, hunks: true }],
        http: ['GET', `${changeset}?hunks`],
        cli: ['changeset', 'show', thread],
      }),
      after: drop,
    },
    {
      name: 'Restore 5 files',
      async before(round) {
        const { id: snapshot } = await call('snapshot/take');
        change(round);
        return {
          rpc: ['snapshot/restore', { thread, to: { snapshot } }],
          http: ['POST', `${ofThread}/restore`, { snapshot }],
          cli: ['restore', thread, '--snapshot', snapshot, '-y'],
        };
      },
    },
    {
      name: 'Land 5 files',
      before: edited({ rpc: ['changeset/land', { thread }], http: ['POST', `${changeset}/land`], cli: ['changeset', 'land', thread] }),
      after: () => undo().then(drop),
    },
    {
      name: 'Undo a landing',
      async before(round) {
        change(round);
        await call('changeset/land');
        return {
          rpc: ['changeset/undo', { project: project.path }],
          http: ['POST', 'landings/undo', { project: project.path }],
          cli: ['changeset', 'undo', '-y'],
        };
      },
      after: drop,
    },
    {
      name: 'Drop 5 files',
      before: edited({
        rpc: ['changeset/drop', { thread }],
        http: ['POST', `${changeset}/drop`],
        cli: ['changeset', 'drop', thread, '-y'],
      }),
    },
    {
      name: 'Update, 5 files',
      before(round) {
        saved = new Map(project.pick(round).map((file) => [file, readFileSync(join(project.path, file))]));
        edit(project.path, project.pick(round), `mine ${Math.random()}`);
        return { rpc: ['changeset/update', { thread }], http: ['POST', `${changeset}/update`], cli: ['changeset', 'update', thread] };
      },
      after: () => (saved.forEach((content, file) => writeFileSync(join(project.path, file), content)), call('changeset/update')),
    },
    {
      name: 'Verify, with the check `true`',
      before: () => ({
        rpc: ['changeset/verify', { thread }],
        http: ['POST', `${changeset}/verify`],
        cli: ['changeset', 'verify', thread],
      }),
    },
    {
      name: 'A whole run of `true`, with its closing scan',
      before: () => ({
        rpc: ['run/ask', { thread, text: 'true' }],
        http: ['POST', `${ofThread}/prompts`, { text: 'true' }],
        cli: ['ask', '--thread', thread, 'true'],
      }),
    },
    {
      name: 'Compare two threads',
      before: edited({
        rpc: ['thread/compare', { threads: [thread, other] }],
        http: ['GET', `compare?threads=${thread},${other}`],
        cli: ['compare', thread, other],
      }),
      after: drop,
    },
    { name: 'Storage, 2 trees and a spare', before: () => ({ rpc: ['storage/report', {}], http: ['GET', 'trees'], cli: ['storage'] }) },
    {
      name: 'New thread, spare ready',
      before: () => ({
        rpc: ['thread/new', { project: project.path }],
        http: ['POST', 'threads', { project: project.path }],
        cli: ['new'],
      }),
      after: remove,
    },
    {
      name: 'Archive',
      async before() {
        const { id } = await startThread(backend, project);
        return { rpc: ['thread/archive', { thread: id }], http: ['POST', `threads/${id}/archive`], cli: ['archive', id] };
      },
      after: remove,
    },
  ];
}

/** From sending a prompt until the model server has pi's request. */
async function promptToModel(backend: RunningBackend, project: BenchProject) {
  const model = await startModelServer();
  backend.configure({ agents: { pi: { baseUrl: model.url, model: 'scripted-a' } } });
  const { id: thread } = await backend.call('thread/new', { project: project.path });
  await backend.call('run/ask', { thread, text: '[[say warm]]' });
  const samples = await sample(9, async (time, round) => {
    await quiet(backend);
    let run: Promise<unknown> | undefined;
    await time(() => ((run = backend.call('run/ask', { thread, text: `[[pause]] [[say ${round}]]` })), model.paused()));
    model.release();
    await run;
  });
  await model.close();
  return samples;
}

export async function interfaces(backend: RunningBackend, project: BenchProject) {
  backend.configure({ verify: { commands: ['true'] } });
  const { child, url, token } = await serve(backend);
  const through: Record<string, (spelling: Spelling) => Promise<any>> = {
    'JSON-RPC': ({ rpc }) => backend.call(...rpc),
    async HTTP({ http: [method, route, body] }) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const response = await fetch(`${url}/api/${route}`, { method, headers, body: body && JSON.stringify(body) });
      const result = await response.json();
      assert.equal(response.status, 200, JSON.stringify(result));
      return result;
    },
    async CLI({ cli }) {
      const result = await backend.cli('-C', project.path, '--json', ...cli);
      assert.equal(result.status, 0, result.stdout);
      return result.json;
    },
  };

  const rows = [['Operation', ...Object.keys(through)]];
  for (const { name, before, after } of await operations(backend, project)) {
    console.error(`  ${name}`);
    const row = [name];
    // Making a tree for each sample is what takes long.
    const rounds = /^(New|Archive|Storage)/.test(name) && project.count > 50_000 ? 1 : ROUNDS;
    for (const send of Object.values(through)) {
      const samples = await sample(rounds, async (time, round) => {
        const spelling = await before(round);
        await quiet(backend);
        const result = await time(() => send(spelling));
        await after?.(result, round);
      });
      row.push(figure(median(samples)));
    }
    rows.push(row);
  }
  child.kill();
  const startUp = await sample(15, (time) => time(async () => execFileSync(process.execPath, ['-e', '0'])));
  rows.push(["Node's own start-up", '', '', figure(median(startUp))]);
  rows.push(['Prompt sent to model asked, pi warm', figure(median(await promptToModel(backend, project))), '', '']);
  return rows;
}
