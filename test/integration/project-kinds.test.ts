import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, read, write } from '../support/folders';
import { eventually, projectWith, SHARED } from '../support/project-steps';

describe('a project in a sub-folder', () => {
  async function subFolder(scope: string) {
    const config = JSON.stringify({ threads: { scope, copy: ['/.env'], setup: ['pwd'] } });
    const steps = projectWith({ '.gitignore': '*.log\n.env\n', 'top.txt': 'top\n', 'app/a.txt': 'a\n', [`app/${SHARED}`]: config });
    const app = join(steps.project, 'app');
    write(steps.project, { 'app/debug.log': '', 'app/.env': 'app', '.env': 'top' });
    await steps.backend.call('project/trust', { project: app });
    return { ...steps, app, thread: await steps.open({ project: app }) };
  }

  test("is copied alone, under the repository's ignore rules", async () => {
    const { backend, project, app, thread, run } = await subFolder('folder');
    expect(await backend.call('project/resolve', { path: app })).toMatchObject({ kind: 'subfolder', repository: project });
    expect([thread.tree.kind, Object.keys(contents(thread.tree.path)).sort()]).toEqual(['copy', ['.env', SHARED, 'a.txt']]);
    await run(thread.id, 'echo b > a.txt; touch new.log');
    expect((await backend.call('changeset/land', { thread: thread.id })).files).toMatchObject([{ path: 'a.txt' }]);
    expect(read(app, 'a.txt')).toBe('b\n');
  });

  test('with threads.scope "repository" gets a worktree, and works in the matching sub-folder', async () => {
    const { backend, project, app, thread, run } = await subFolder('repository');
    const cwd = join(thread.tree.path, 'app');
    expect(thread).toMatchObject({ project: app, checkout: project, cwd, tree: { kind: 'worktree' } });
    expect(thread.setup).toMatchObject({ copied: ['app/.env'], commands: [{ output: `${cwd}\n` }] });
    await run(thread.id, 'echo b | tee a.txt ../top.txt');
    await backend.call('changeset/land', { thread: thread.id });
    expect([read(app, 'a.txt'), read(project, 'top.txt')]).toEqual(['b\n', 'b\n']);
  });
});

test('a plain folder with no .gitignore leaves out dependencies and .env, says so, and copies them when told to', async () => {
  const { backend, open } = projectWith({}, { config: { threads: { copy: ['.env.local'] } } });
  const project = join(backend.root, 'plain');
  write(project, { 'a.txt': '', '.env': '', '.env.local': '', 'node_modules/x': '' });
  const { tree, notices } = await open({ project });
  expect(Object.keys(contents(tree.path)).sort()).toEqual(['.env.local', 'a.txt']);
  expect(notices.map(({ text }) => text).join()).toContain('node_modules');
});

describe('limits', () => {
  const MANY = Object.fromEntries(['a', 'b', 'c', 'sub/d'].map((name) => [name, 'x'.repeat(100)]));

  test.each([
    ['copyFiles', 3],
    ['copyBytes', 300],
  ])('past limits.%s a plain folder gives a tree of the named files only', async (limit, value) => {
    const { backend, open, run } = projectWith({}, { config: { limits: { [limit]: value } } });
    const project = join(backend.root, 'plain');
    write(project, MANY);
    await expect(open({ project })).rejects.toMatchObject({ code: 'FILES_REQUIRED', message: expect.stringContaining(`limits.${limit}`) });
    await expect(open({ project, files: ['../project'] })).rejects.toMatchObject({ code: 'UNSAFE_PATH' });
    expect(await backend.call('thread/list', {})).toEqual([]);

    const { id: thread, tree } = await open({ project, files: ['sub/d'] });
    expect(Object.keys(contents(tree.path))).toEqual(['sub/d']);
    await run(thread, 'echo new > sub/d');
    await backend.call('changeset/land', { thread });
    expect(contents(project)).toEqual({ ...MANY, 'sub/d': 'new\n' });
  });

  test('a home folder is never copied whole', async () => {
    const { backend, open } = projectWith({});
    const project = backend.env.HOME!;
    write(project, MANY);
    await expect(open({ project })).rejects.toMatchObject({ code: 'FILES_REQUIRED' });
    expect(Object.keys(contents((await open({ project, files: ['a'] })).tree.path))).toEqual(['a']);
  });

  test('in such a folder, a prompt names files with @path, in a new thread and later', async () => {
    const { backend, run } = projectWith({});
    const project = backend.env.HOME!;
    write(project, MANY);
    const { json } = await backend.cli('-C', project, 'ask', '--json', '--agent', 'shell', 'ls # @a');
    expect(json).toMatchObject({ text: 'a\n' });
    expect(await run(json.thread, 'ls # @b')).toMatchObject({ text: 'a\nb\n' });
    expect((await backend.call('changeset/get', { thread: json.thread })).files).toEqual([]);
  });

  test("limits.copyFiles counts a repository's untracked files, not its tracked ones", async () => {
    const { project, open } = projectWith(MANY, { config: { limits: { copyFiles: 3 } } });
    await open();
    write(join(project, 'untracked'), MANY);
    await expect(open()).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('limits.copyFiles') });
  });

  test('an untracked file past limits.untrackedFileBytes is named and left alone; a tracked one has no limit', async () => {
    const { backend, project, open, run, changes } = projectWith(
      { tracked: 'x'.repeat(2000) },
      { config: { limits: { untrackedFileBytes: 1000 } } },
    );
    const { id: thread, tree } = await open();
    await run(thread, 'cp tracked large; echo more >> tracked');
    expect((await backend.call('snapshot/take', { thread })).skipped).toEqual([
      { path: 'large', why: expect.stringContaining('limits.untrackedFileBytes') },
    ]);
    expect(await changes(thread)).toMatchObject([{ path: 'tracked' }]);
    await backend.call('snapshot/restore', { thread, to: { prompt: 1 } });
    expect([existsSync(join(tree.path, 'large')), existsSync(join(project, 'large'))]).toEqual([true, false]);
  });

  test('a spare tree is listed in storage, and needs limits.spareFreeBytes', async () => {
    const { backend, project, open } = projectWith({ 'a.txt': '' }, { config: { threads: { spares: 1 }, limits: { spareFreeBytes: 0 } } });
    const cramped = join(backend.root, 'cramped');
    write(cramped, { 'a.txt': '' });
    await backend.call('project/save', { project: cramped, layer: 'local', values: { 'limits.spareFreeBytes': 2 ** 52 } });
    await open({ project: cramped });
    await open();
    const spares = async (project: string) => (await backend.call('storage/report', { project })).projects[0]!.spares;
    await eventually(async () => expect(await spares(project)).toMatchObject([{ ready: true }]));
    expect(await spares(cramped)).toEqual([]);
  });

  test('a prompt past limits.inputBytes is refused before it runs', async () => {
    const { backend, open, run } = projectWith({}, { config: { limits: { inputBytes: 1000 } } });
    const { id: thread } = await open();
    await expect(run(thread, `: ${'é'.repeat(600)}`)).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringContaining('limits.inputBytes'),
    });
    expect(await backend.call('thread/summary', { thread })).toMatchObject({ promptCount: 0 });
  });
});
