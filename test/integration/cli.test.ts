import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { testBackend } from '../support/backend';
import { contents, git, read, repository, write } from '../support/folders';
import { runExamples } from '../support/manual';
import { startModelServer } from '../support/model-server';
import { RunningBackend } from '../support/running-backend';

const ESCAPE = '\x1b';
const SOON = { timeout: 30_000, interval: 20 };
const FILES = { 'a.txt': 'one\ntwo\nthree\nfour\nfive\n', 'src/b.txt': 'b\n' };

const backend = new RunningBackend({ config: { threads: { spares: 0 } } });
afterAll(() => backend.dispose());

let projects = 0;
function newProject(kind: 'repository' | 'folder' = 'repository') {
  const path = join(backend.root, `project ${++projects}`);
  if (kind === 'repository') repository(path, FILES);
  else write(path, FILES);
  const run = (...args: string[]) => backend.cli({ cwd: path }, ...args);
  const succeed = async (...args: string[]) => {
    const result = await run(...args);
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result;
  };
  return {
    path,
    run,
    json: async (...args: string[]) => (await succeed(...args, '--json')).json,
    text: async (...args: string[]) => (await succeed(...args)).stdout,
    refusal: async (...args: string[]) => {
      const { status, json } = await run(...args, '--json');
      return [status, json.error?.code];
    },
    /** A thread that has run `command`. */
    staged: async (command: string) => {
      const thread = await backend.call('thread/new', { project: path, choice: { agent: 'shell' } });
      await backend.call('run/ask', { thread: thread.id, text: command });
      return thread;
    },
  };
}

/** Runs a command on a real pseudo-terminal. */
function onTerminal(cwd: string, args: string) {
  const env = { ...backend.env, CLI: join(backend.dist, 'cli.js'), TERM: 'xterm' };
  const child = spawn('script', ['-qefc', `node "$CLI" ${args}`, '/dev/null'], { cwd, env });
  onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.on('data', (chunk) => (screen += chunk));
  const closed = once(child, 'close');
  return {
    async reply(prompt: string, keys: string) {
      await expect.poll(() => screen, SOON).toContain(prompt);
      child.stdin.write(keys);
    },
    ended: async () => ({ status: (await closed)[0], screen }),
  };
}

describe('the main job', () => {
  test.each([
    ['repository', 'worktree'],
    ['folder', 'copy'],
  ] as const)('on a %s', async (kind, treeKind) => {
    const { path, json } = newProject(kind);
    write(path, { 'src/b.txt': 'mine\n' });
    const before = contents(path);

    const { id, tree } = await json('new', '--agent', 'shell', '--title', 'Work');
    expect(tree.kind).toBe(treeKind);
    expect(await json('ask', '--thread', id.slice(0, 6), 'echo new > c.txt; echo said')).toMatchObject({
      thread: id,
      prompt: 1,
      stopReason: 'end_turn',
      text: expect.stringContaining('said'),
      changeset: { id, outcome: 'kept', stagedAt: tree.path, files: [{ path: 'c.txt', status: 'added' }] },
    });
    await json('ask', '--thread', id, 'rm a.txt');
    await json('restore', id, '--prompt', '2', '-y');
    expect(read(tree.path, 'a.txt')).toBe(FILES['a.txt']);
    await json('restore', id, '--undo', '-y');

    const fork = await json('fork', id);
    expect(fork).toMatchObject({ parent: id, draft: 'rm a.txt' });
    const { token, files } = await json('changeset', 'show', id);
    expect(files).toMatchObject([
      { path: 'a.txt', status: 'deleted' },
      { path: 'c.txt', hunks: expect.stringContaining('+new') },
    ]);
    expect(contents(path)).toEqual(before);

    await json('changeset', 'land', id, '--expect', token);
    expect(contents(path)).toEqual({ 'c.txt': 'new\n', 'src/b.txt': 'mine\n' });
    await json('delete', id, '-y');
    expect(existsSync(tree.path)).toBe(false);
    expect(await json('list')).toMatchObject([{ id: fork.id }]);
  });

  test("as the manual's examples do it", async () => {
    const { path } = newProject();
    const { stdout } = await runExamples('docs/cli.md', backend, path);
    expect(stdout).toContain('"outcome":"landed"');
    expect(read(path, 'notes.txt')).toBe('one\ntwo\n');
  });

  test('a conflict shows both sides, and an update lets both edits land', async () => {
    const { path, run, text, staged } = newProject();
    await staged('sed -i s/one/ONE/ a.txt');
    write(path, { 'a.txt': FILES['a.txt'].replace('five', 'FIVE') });
    const refused = await run('changeset', 'land');
    expect(refused.status).toBe(1);
    expect(refused.stderr).toMatch(/PATCH_CONFLICT.*Your change:.*\+FIVE.*The thread's change:.*\+ONE/s);
    await text('update');
    await text('changeset', 'land');
    expect(read(path, 'a.txt')).toBe('ONE\ntwo\nthree\nfour\nFIVE\n');
  });

  test('a true conflict is resolved by taking a side, and the result is committed and pushed', async () => {
    const { path, json, text, staged } = newProject();
    git(backend.root, 'init', '-q', '--bare', `${path}.git`);
    git(path, 'remote', 'add', 'origin', `${path}.git`);
    await staged('echo theirs > src/b.txt');
    write(path, { 'src/b.txt': 'mine\n' });
    git(path, 'commit', '-qam', 'mine');
    expect(await text('changeset', 'update')).toContain('src/b.txt');
    expect(await json('changeset', 'resolve', '--file', 'src/b.txt', '--take', 'thread')).toEqual([]);
    await text('changeset', 'commit', '--branch', 'fix', '-m', 'Fix it');
    await text('changeset', 'push', '--branch', 'fix');
    expect(git(`${path}.git`, 'show', 'fix:src/b.txt')).toBe('theirs');
  });

  test('a trusted setup streams before `new` returns, a check fails or passes, and a terminal agent works in the tree', async () => {
    const { path, run, json, text } = newProject();
    const agents = { mine: { command: 'sh', args: ['-c', 'touch made.txt'], terminal: true } };
    const config = { threads: { setup: ['sleep 0.2; echo $((6 * 7))!'] }, verify: { commands: ['test -e made.txt'] }, agents };
    write(path, { '.offshoot/config.json': JSON.stringify(config) });
    expect(await text('trust', '-y')).toContain('sleep 0.2');
    const made = await run('new');
    expect(made.stderr).toMatch(/42!\npassed/);
    const id = made.stdout.slice(0, 8);
    expect(await run('verify', id)).toMatchObject({ status: 1, stdout: expect.stringContaining('failed') });
    await json('terminal', id, '--agent', 'mine');
    expect((await json('changeset', 'verify')).status).toBe('passed');
  });

  test('the project is found from a sub-folder and from a tree, but -C is exact', async () => {
    const { path, staged } = newProject();
    const { id, tree } = await staged('echo x > a.txt; echo x > src/b.txt');
    expect((await backend.cli({ cwd: join(tree.path, 'src') }, 'list', '--json')).json).toMatchObject([{ id }]);
    expect((await backend.cli('-C', join(path, 'src'), 'list', '--json')).json).toEqual([]);
    expect((await backend.cli({ cwd: join(path, 'src') }, 'changeset', 'land', '--file', './b.txt', '--json')).json.remaining).toBe(1);
    expect(contents(path)).toEqual({ ...FILES, 'src/b.txt': 'x\n' });
  });
});

describe('output for people', () => {
  test('each view tells its facts, and lets no escape through', async () => {
    const { text, staged } = newProject();
    const { id } = await staged(String.raw`printf '\033]0;title\007red\n' > a.txt; touch "$(printf 'x\033[2J.html')"`);
    await backend.call('thread/update', { thread: id, title: `Plain${ESCAPE}[31m title` });
    const fork = await backend.call('thread/fork', { thread: id });
    const first = (await backend.call('thread/get', { thread: id })).prompts[0]!.snapshot;
    const expected: [string[], string][] = [
      [['list'], `└`],
      [['show', id], 'Prompt 1'],
      [['timeline', id], first.slice(0, 10)],
      [['diff', id, first.slice(0, 10)], String.raw`+\u001b]0;title`],
      [['changeset', 'show'], String.raw`x\u001b[2J.html`],
      [['manifest', id], 'shell'],
      [['compare', id, fork.id], '+three'],
      [['delete', id, '--preview'], 'would be lost'],
      [['storage'], fork.id],
      [['config'], 'threads.spares'],
      [['doctor'], id],
    ];
    const outputs = await Promise.all(expected.map(([args]) => text(...args)));
    expected.forEach(([, fact], at) => expect(outputs[at]).toContain(fact));
    expect(outputs.join()).not.toContain(ESCAPE);
  });

  test('a run streams while it lasts, and Ctrl-C cancels it', async () => {
    const { path } = newProject();
    const { child, output, done } = backend.spawnCli(['ask', '--agent', 'shell', 'echo early; sleep 60'], { cwd: path });
    await expect.poll(() => output.stdout, SOON).toBe('early\n');
    child.kill('SIGINT');
    expect(await done).toMatchObject({ status: 1, stdout: 'early\n', stderr: expect.stringContaining('cancelled') });
  });

  test('on a terminal, diffs are coloured unless NO_COLOR, and a drop asks first', async () => {
    const { path, staged } = newProject();
    const { tree } = await staged('echo x > a.txt');
    const declined = onTerminal(path, 'changeset drop');
    await declined.reply('[y/N]', '\n');
    expect(await declined.ended()).toMatchObject({ status: 1, screen: expect.stringContaining(`${ESCAPE}[32m+1`) });
    expect(read(tree.path, 'a.txt')).toBe('x\n');
    const plain = await backend.cli({ cwd: path, env: { FORCE_COLOR: '1', NO_COLOR: '1' } }, 'changeset', 'show');
    expect(plain.stdout).not.toContain(ESCAPE);

    const accepted = onTerminal(path, 'changeset drop');
    await accepted.reply('[y/N]', 'y\n');
    expect((await accepted.ended()).status).toBe(0);
    expect(read(tree.path, 'a.txt')).toBe(FILES['a.txt']);
  });

  test('a question is asked on a terminal and answered no without one, and a review comment reaches the agent', async () => {
    const model = await startModelServer();
    onTestFinished(() => model.close());
    const { path, json } = newProject();
    await backend.call('project/save', {
      project: path,
      layer: 'user',
      values: { 'agents.pi.baseUrl': model.url, 'agents.pi.model': 'scripted-a' },
    });
    const { thread, denied } = await json('ask', '[[write no.txt | no]]');
    expect(denied).toHaveLength(1);

    const terminal = onTerminal(path, `ask --thread ${thread} '[[write yes.txt | approved]]'`);
    await terminal.reply('y or n', 'y\n');
    expect(await terminal.ended()).toMatchObject({ status: 0, screen: expect.stringMatching(/\+approved.*own tree.*Done/s) });
    const { changeset } = await json('changeset', 'review', '--comment', 'yes.txt:1: Say more.');
    expect(changeset.files).toMatchObject([{ path: 'yes.txt' }]);
    expect(model.last().text).toContain('Say more.');
  });
});

describe('bad input', () => {
  test('wrong usage exits 2', async () => {
    const { refusal } = newProject('folder');
    const usages = [
      ['frobnicate'],
      ['ask'],
      ['ask', '--mode', 'wild', 'x'],
      ['restore', 'ab', '-y'],
      ['fork', 'ab', '--prompt', '0'],
      ['delete', '', '-y'],
    ];
    expect(await Promise.all(usages.map((args) => refusal(...args)))).toEqual(usages.map(() => [2, 'BAD_REQUEST']));
  });

  test('a refusal exits 1 with its code, and changes nothing', async () => {
    const { path, refusal, json, staged } = newProject();
    const { id, tree } = await staged('echo x > a.txt');
    const refusals = await Promise.all([
      refusal('show', 'nothing'),
      refusal('changeset', 'drop'),
      refusal('changeset', 'land', '--expect', 'old'),
      refusal('changeset', 'land', '--file', '../elsewhere'),
      refusal('delete', id, '-y'),
    ]);
    expect(refusals).toEqual(['NOT_FOUND', 'CONFIRMATION_NEEDED', 'STALE', 'UNSAFE_PATH', 'WOULD_LOSE_WORK'].map((code) => [1, code]));
    expect([contents(path), read(tree.path, 'a.txt')]).toEqual([FILES, 'x\n']);

    await staged('echo y > a.txt');
    expect(await refusal('changeset', 'land')).toEqual([2, 'AMBIGUOUS_ID']);
    await json('delete', id, '-y', '--confirm', (await json('delete', id, '--preview')).token);
    expect(existsSync(tree.path)).toBe(false);
  });

  test('a prompt that is refused leaves no thread, and one that fails prints its result', async () => {
    const { path, refusal } = newProject();
    expect(await refusal('ask', '--agent', 'shell', '--mode', 'plan', '--changeset', 'auto', 'true')).toEqual([1, 'BAD_REQUEST']);
    expect(await backend.call('thread/list', { project: path })).toEqual([]);
    expect(git(path, 'branch', '--list', 'offshoot/*')).toBe('');

    const failed = await backend.cli({ cwd: path, input: 'echo kept > c.txt; exit 3' }, 'ask', '--agent', 'shell', '--json', '-');
    expect(failed.status).toBe(1);
    expect(failed.json).toMatchObject({ stopReason: 'error', changeset: { files: [{ path: 'c.txt' }] } });
  });
});

describe('advice', () => {
  test("a project's first thread and `config` propose setup, until it is set", async () => {
    const { path, run, text } = newProject();
    write(path, { 'package-lock.json': '{}' });
    const advice = `offshoot config set threads.setup '["npm ci"]'`;
    expect((await run('ask', '--agent', 'shell', 'true')).stderr).toContain(advice);
    expect((await run('new')).stderr).not.toContain(advice);
    expect(await text('config')).toContain(advice);
    expect(await text('config', 'set', 'threads.setup', '["npm ci"]')).not.toContain(advice);
  });

  test('`config` fails when a file is invalid, since it then shows defaults in its place', async () => {
    const own = testBackend({ config: { threads: { spares: '0' } } });
    const { status, stdout } = await own.cli({ cwd: newProject().path }, 'config');
    expect([status, stdout]).toEqual([1, expect.stringContaining('threads.spares must be a whole number')]);
  });

  test('`fork` names the context files that are newer in the checkout', async () => {
    const { path, run, staged } = newProject();
    const { id } = await staged('true');
    write(path, { 'AGENTS.md': 'Be brief.\n' });
    expect((await run('fork', id)).stderr).toMatch(/newer AGENTS\.md.*--take-context/);
    expect((await run('fork', id, '--take-context')).stderr).toContain("took your checkout's newer AGENTS.md");
  });

  test('a thread that has only held files is listed with them', async () => {
    const { json, text } = newProject();
    await json('config', 'set', 'threads.setup', '["echo locked > lock"]');
    await json('new');
    expect(await json('list')).toMatchObject([{ changes: null, held: 1 }]);
    expect(await text('list')).toContain('1 held file');
  });

  test.each([
    ['repository', /not sandboxed, and it shares git's refs/],
    ['folder', /not sandboxed\. Trees/],
  ] as const)('without a sandbox, a thread of a %s says what it shares', async (kind, note) => {
    const { json, text } = newProject(kind);
    await json('config', 'set', 'threads.sandbox', 'off');
    expect(await text('show', (await json('new')).id)).toMatch(note);
  });

  test('a tree of named files has its pages', async () => {
    const home = backend.env.HOME!;
    write(home, { 'page.html': '<p>Named</p>', 'other.html': '' });
    const { id } = (await backend.cli('-C', home, '--json', 'new', '--file', 'page.html')).json;
    expect((await backend.cli('-C', home, '--json', 'show', id)).json.pages).toEqual(['page.html']);
  });

  test.each([
    ['missing', undefined, /git/],
    ['too old', '#!/bin/sh\necho git version 2.30.1\n', /2\.30\.1 is too old.*2\.34/],
  ])('git that is %s is named, and no thread is made', async (_, script, message) => {
    const own = testBackend();
    const [bin, path] = [join(own.root, 'bin'), repository(join(own.root, 'project'), FILES)];
    mkdirSync(bin);
    if (script) writeFileSync(join(bin, 'git'), script, { mode: 0o755 });
    own.env.PATH = bin;
    const { status, json } = await own.cli('-C', path, '--json', 'new');
    expect([status, json.error]).toMatchObject([1, { code: 'GIT_MISSING', message: expect.stringMatching(message) }]);
    expect((await own.cli('-C', path, '--json', 'doctor')).json.git).toMatchObject({ ok: false, why: json.error.message });
    expect(await own.call('thread/list', {})).toEqual([]);
  });
});
