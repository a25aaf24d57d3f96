import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { git, read, write } from '../support/folders';
import { eventually, LOCAL, projectWith, SHARED } from '../support/project-steps';
import { wholeState } from '../support/untouched';

const json = JSON.stringify;
const withSetup = (...setup: string[]) => ({ [SHARED]: json({ threads: { setup } }) });

describe('an npm workspace with an ignored .env', () => {
  const NPM = { npm_config_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false', npm_config_update_notifier: 'false' };
  const WORKSPACE = {
    '.gitignore': 'node_modules\n.env\n',
    'package.json': json({
      name: 'shop',
      private: true,
      workspaces: ['packages/*'],
      scripts: { test: 'node --env-file=.env packages/app/check.js' },
    }),
    'packages/sum/package.json': json({ name: '@shop/sum', version: '1.0.0' }),
    'packages/sum/index.js': 'module.exports = (a, b) => a + b;\n',
    'packages/app/package.json': json({ name: '@shop/app', version: '1.0.0', dependencies: { '@shop/sum': '1.0.0' } }),
    'packages/app/check.js': "require('node:assert').equal(require('@shop/sum')(40, 2), process.env.ANSWER);\n",
  };

  test.each([
    ['installed by the proposed setup', undefined],
    ['copied', { copy: ['.env', 'node_modules'], setup: [] }],
  ])('passes its tests in a tree, and fails them when broken there alone, with its packages %s', async (_, chosen) => {
    const { backend, project, open, run, trust, changes } = projectWith(WORKSPACE, { env: NPM });
    write(project, { '.env': 'ANSWER=42\n' });
    execFileSync('npm', ['install'], { cwd: project, env: backend.env });
    const { because, ...proposed } = (await backend.call('project/settings', { project })).proposal!;
    expect(proposed).toEqual({ setup: ['npm ci'], copy: ['.env'] });
    write(project, { [SHARED]: json({ threads: chosen ?? proposed, verify: { commands: ['npm test'] } }) });
    await trust();

    const { id: thread, tree, setup } = await open();
    expect(setup).toMatchObject({ status: 'passed', copied: (chosen ?? proposed).copy });
    expect(realpathSync(join(tree.path, 'node_modules/@shop/sum'))).toBe(join(tree.path, 'packages/sum'));
    expect(await backend.call('changeset/verify', { thread })).toMatchObject({ status: 'passed' });
    await run(thread, "echo 'module.exports = (a, b) => a - b;' > node_modules/@shop/sum/index.js");
    expect(await backend.call('changeset/verify', { thread })).toMatchObject({ status: 'failed' });
    expect((await changes(thread)).map(({ path }) => path)).toEqual(['packages/sum/index.js']);
    execFileSync('npm', ['test'], { cwd: project, env: backend.env });
  });

  test('leaves the checkout untouched by an install in its copied node_modules', async () => {
    const files = { ...WORKSPACE, 'extra/package.json': json({ name: 'extra', version: '1.0.0' }) };
    const { backend, project, open, run } = projectWith(files, {
      env: NPM,
      config: { threads: { copy: ['node_modules'], sandbox: 'off' } },
    });
    execFileSync('npm', ['install'], { cwd: project, env: backend.env });
    const before = wholeState(project);
    const { id: thread, tree, setup } = await open();
    expect(setup).toMatchObject({ copied: ['node_modules'] });
    // Appending writes in place, which would reach the checkout through a hard link.
    await run(thread, 'echo >> node_modules/.package-lock.json && npm install --install-links ./extra');
    expect([existsSync(join(tree.path, 'node_modules/extra/package.json')), wholeState(project)]).toEqual([true, before]);
  });
});

describe('trust', () => {
  test('a project that was never approved runs and copies nothing', async () => {
    const config = { threads: { setup: ['touch ran'], copy: ['.env'], tree: 'off' }, verify: { commands: ['touch ran'] } };
    const { backend, project, open } = projectWith({
      [SHARED]: json(config),
      [LOCAL]: json(config),
      '.worktreeinclude': '.env',
      '.gitignore': '.env',
    });
    write(project, { '.env': 'secret' });
    const { id: thread, tree } = await open();
    expect(await backend.call('changeset/verify', { thread })).toMatchObject({ status: 'none' });
    expect([tree.kind, existsSync(join(tree.path, 'ran')), existsSync(join(tree.path, '.env'))]).toEqual(['worktree', false, false]);
    expect(await backend.call('project/resolve', { path: project })).toMatchObject({ trusted: false, awaitsApproval: true });
  });

  test.each([SHARED, LOCAL])('%s runs in its approved version, through a restart, until trust is revoked', async (file) => {
    const says = (word: string) => ({ [file]: json({ threads: { setup: [`echo ${word}`] } }) });
    const { backend, project, open, trust } = projectWith(says('approved'));
    const output = async () => (await open()).setup?.commands[0]?.output;
    await trust();
    write(project, says('changed'));
    await backend.restart();
    expect(await output()).toBe('approved\n');
    await trust();
    expect(await output()).toBe('changed\n');
    await backend.call('project/revoke', { project });
    expect(await output()).toBeUndefined();
  });

  test('an invalid file is named by line and key, and no thread is made', async () => {
    const { backend, project, start } = projectWith({ 'a.txt': '' });
    write(backend.home, { 'config.json': '{\n  "threads": {\n    "tree": "no"\n  }\n}' });
    await expect(start()).rejects.toMatchObject({
      code: 'INVALID_CONFIG',
      details: { file: join(backend.home, 'config.json'), line: 3, key: 'threads.tree' },
    });
    expect(git(project, 'branch', '--list', 'offshoot/*')).toBe('');
  });
});

describe('setup', () => {
  test('that fails is reported with its output, leaves the thread usable, and can be run again', async () => {
    const { backend, open, run, trust } = projectWith(withSetup('echo first', 'cat needed', 'echo last'));
    await trust();
    const { id: thread, setup } = await open();
    const failed = { outcome: 'failed', exitCode: 1, output: expect.stringContaining('needed') };
    expect(setup?.status).toBe('failed');
    expect(setup?.commands).toMatchObject([{ outcome: 'passed' }, failed]);
    expect(await run(thread, 'touch needed')).toMatchObject({ stopReason: 'end_turn' });
    expect(await backend.call('tree/setup', { thread })).toMatchObject({ status: 'passed', commands: [{}, {}, { output: 'last\n' }] });
    await backend.restart();
    expect((await backend.call('thread/get', { thread })).setup?.status).toBe('passed');
  });

  test('streams its output, and can be stopped', async () => {
    const { backend, start, trust, afterSetup } = projectWith(withSetup('echo waiting; sleep 600', 'touch later'));
    await trust();
    const { id: thread, tree } = await start();
    const seen: unknown[] = [];
    backend.on('thread/event', ({ event }) => event.type === 'setup' && seen.push(event.setup.commands[0]?.output));
    seen.push((await backend.call('thread/watch', { thread })).setup?.commands[0]?.output);
    await eventually(() => expect(seen).toContain('waiting\n'));
    await backend.call('run/cancel', { thread });
    expect((await afterSetup(thread)).setup?.status).toBe('stopped');
    expect(existsSync(join(tree.path, 'later'))).toBe(false);
  });

  test('that hangs is ended at limits.commandSeconds', async () => {
    const { open } = projectWith({}, { config: { threads: { setup: ['sleep 600'] }, limits: { commandSeconds: 0.1 } } });
    const timedOut = { outcome: 'timedOut', output: expect.stringContaining('limits.commandSeconds') };
    expect((await open()).setup).toMatchObject({ status: 'failed', commands: [timedOut] });
  });

  test('that floods keeps the last 1 MiB of its output', async () => {
    const { open } = projectWith({}, { config: { threads: { setup: ['yes flood | head -c 30000000; echo the end'] } } });
    const { output, truncated } = (await open()).setup!.commands[0]!;
    expect([truncated, output.endsWith('the end\n'), output.length <= 2 ** 20, output.length > 2 ** 19]).toEqual([true, true, true, true]);
  });

  test('comes before the first run, and what it changes lands only when chosen', async () => {
    const setup = ['sleep 0.2; echo new > deps.lock'];
    const { backend, project, start, run, changes } = projectWith({ 'deps.lock': 'old\n' }, { config: { threads: { setup } } });
    const { id: thread } = await start();
    await run(thread, 'cp deps.lock work.txt');
    expect((await changes(thread)).map(({ path, held }) => [path, held ?? 'lands'])).toEqual([
      ['deps.lock', 'setup'],
      ['work.txt', 'lands'],
    ]);
    await backend.call('changeset/land', { thread });
    expect([read(project, 'work.txt'), read(project, 'deps.lock')]).toEqual(['new\n', 'old\n']);
    await backend.call('changeset/land', { thread, files: ['deps.lock'] });
    expect(read(project, 'deps.lock')).toBe('new\n');
  });

  test('never hides from Delete what the user wrote in the tree while it ran', async () => {
    const { backend, start, afterSetup } = projectWith(
      {},
      { config: { threads: { setup: ['touch begun; until [ -e mine.txt ]; do sleep 0.02; done'] } } },
    );
    const { id: thread, tree } = await start();
    await eventually(() => read(tree.path, 'begun'));
    write(tree.path, { 'mine.txt': 'the only copy' });
    await afterSetup(thread);
    await expect(backend.call('thread/delete', { thread })).rejects.toMatchObject({ code: 'WOULD_LOSE_WORK' });
  });

  test('that a crash cut off says so, and can be run again', async () => {
    const { backend, start, afterSetup } = projectWith(
      {},
      { config: { threads: { setup: ['[ -e begun ] || { touch begun; sleep 600; }'] } } },
    );
    const { id: thread, tree } = await start();
    await eventually(() => read(tree.path, 'begun'));
    await backend.kill();
    expect((await afterSetup(thread)).setup).toMatchObject({ status: 'stopped', problem: expect.stringContaining('cut off') });
    expect(await backend.call('tree/setup', { thread })).toMatchObject({ status: 'passed' });
  });

  test('is offered again when an update changes a manifest', async () => {
    const { backend, project, open } = projectWith({ 'package.json': '{}' }, { config: { threads: { setup: ['true'] } } });
    const { id: thread } = await open();
    write(project, { 'package.json': '{"name": "new"}' });
    await backend.call('changeset/update', { thread });
    expect((await backend.call('thread/get', { thread })).notices.map(({ action }) => action)).toContain('runSetup');
  });
});

test('copy patterns and .worktreeinclude bring ignored files, in a fork too, and nothing from outside', async () => {
  const copy = ['.env', '../outside', '../outside/*', 'linked/secret', '.venv'];
  const files = {
    [SHARED]: json({ threads: { copy } }),
    '.worktreeinclude': 'keys/*.pem\r\n',
    '.gitignore': '.env\nkeys\nlinked\n.venv\n',
  };
  const { backend, project, open, trust, afterSetup } = projectWith(files);
  write(project, { '.env': 'A=1', 'keys/a.pem': 'key', 'keys/b.txt': '', '.venv/pyvenv.cfg': '', '../outside/secret': '' });
  symlinkSync('../outside', join(project, 'linked'));
  await trust();
  const parent = await open();
  const fork = await afterSetup((await backend.call('thread/fork', { thread: parent.id, now: true })).id);
  for (const { setup, tree } of [parent, fork]) {
    expect(setup?.copied).toEqual(['.env', 'keys/a.pem']);
    expect(git(tree.path, 'ls-files', '--others')).toBe('.env\nkeys/a.pem');
  }
});

test("setup, checks, agents and terminals get the thread's environment, its own ten ports, and no stored key", async () => {
  const config = { threads: { setup: ['env'] }, verify: { commands: ['env'] } };
  const { backend, project, open, run } = projectWith({}, { config, facts: { keys: { anthropic: 'stored-key' } } });
  const PATH = backend.env.PATH!;
  Object.assign(backend.env, { VIRTUAL_ENV: join(project, '.venv'), PATH: join(project, '.venv/bin') + delimiter + PATH });
  const [{ id: thread, tree, setup }, other] = await Promise.all([open(), open()]);
  const parse = (text = '') => Object.fromEntries(text.split('\n').map((line) => /^(\w+)=(.*)/.exec(line)?.slice(1) ?? []));
  const { OFFSHOOT_PORT } = parse(setup?.commands[0]?.output);
  const outputs = [
    setup?.commands[0]?.output,
    (await backend.call('changeset/verify', { thread })).checks[0]?.output,
    (await run(thread, 'env')).text,
  ];
  await backend.restart();
  for (const env of [...outputs.map(parse), (await backend.call('terminal/launch', { thread })).env]) {
    expect(env).toMatchObject({ OFFSHOOT_THREAD: thread, OFFSHOOT_TREE: tree.path, OFFSHOOT_REAL_TREE: project, OFFSHOOT_PORT, PATH });
    expect(json(env)).not.toMatch(/VIRTUAL_ENV|stored-key/);
  }
  expect(Math.abs(Number(parse(other.setup?.commands[0]?.output).OFFSHOOT_PORT) - Number(OFFSHOOT_PORT))).toBeGreaterThanOrEqual(10);
});
