import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { du } from '../support/du';
import { contents, git, read, repository, write } from '../support/folders';
import { eventually, projectWith } from '../support/project-steps';

const FILES = { 'a.txt': 'a\n', '.gitignore': 'node_modules\n.env\n' };
const MiB = 2 ** 20;

test('sizes agree with du, largest first, and add up over projects', async () => {
  const { backend, project, open, run } = projectWith(FILES);
  const [small, large] = [await open(), await open()];
  await open({ project: repository(join(backend.root, 'second'), FILES) });
  write(large.tree.path, { 'node_modules/big': randomBytes(MiB) });
  await run(small.id, 'echo b > a.txt');

  const { projects, totals } = await backend.call('storage/report', {});
  const first = projects.find(({ path }) => path === project)!;
  expect(first.trees).toMatchObject([
    { thread: large.id, bytes: du(large.tree.path), atLeast: false, losses: [] },
    { thread: small.id, bytes: du(small.tree.path), losses: [{ kind: 'change', path: 'a.txt' }] },
  ]);
  expect(first.bytes).toBe(du(large.tree.path) + du(small.tree.path) + first.storeBytes);
  expect(totals).toMatchObject({ treeCount: 3, all: { bytes: projects[0]!.bytes + projects[1]!.bytes, atLeast: false } });
  expect(totals.trees.bytes + totals.stores.bytes).toBe(totals.all.bytes);
});

test('a count cut short by limits.sizeCountSeconds says "at least" in every sum that holds it', async () => {
  const { backend, open } = projectWith(FILES, { config: { limits: { sizeCountSeconds: 0.000001 } } });
  const { id: thread, tree } = await open();
  write(tree.path, Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`node_modules/${at}`, ''])));
  const { projects, totals } = await backend.call('storage/report', {});
  for (const size of [projects[0]!.trees[0], projects[0], totals.trees, totals.all]) {
    expect(size).toMatchObject({ atLeast: true, why: expect.stringContaining('limits.sizeCountSeconds') });
  }
  expect(totals.all.cutShort).toBe(totals.trees.cutShort + totals.stores.cutShort);
  expect(await backend.call('thread/deletePreview', { thread })).toMatchObject({ atLeast: true });
  expect((await backend.cli('storage')).stdout).toMatch(/at least/i);
});

test('deleting a thread gives its space back, snapshots included', async () => {
  const { backend, project, open, run } = projectWith(FILES);
  const [kept, { id: thread }] = [await open(), await open()];
  const before = du(backend.home);
  for (let round = 0; round < 2; round++) await run(thread, `head -c ${2 * MiB} /dev/urandom > data.bin`);
  expect(du(backend.home)).toBeGreaterThan(before + 5 * MiB);
  await backend.call('thread/delete', { thread, confirm: (await backend.call('thread/deletePreview', { thread })).token });
  await eventually(async () => expect((await backend.call('storage/report', {})).totals.all.bytes).toBeLessThan(MiB));
  await eventually(() => expect(du(backend.home)).toBeLessThan(before + MiB));
  expect(git(project, 'branch', '--list', '--format=%(refname:short)', 'offshoot/*')).toBe(kept.tree.branch);
});

test('Delete Anyway deletes exactly the work that it named', async () => {
  const { backend, project, open, run } = projectWith(FILES, { config: { threads: { copy: ['.env'] } } });
  write(project, { '.env': 'A=1\n' });
  const { id: thread, tree } = await open();
  const preview = () => backend.call('thread/deletePreview', { thread });
  expect(await preview()).toMatchObject({ tree: tree.path, branch: tree.branch, bytes: du(tree.path), losses: [] });

  await run(thread, 'echo b > a.txt; echo B=2 >> .env');
  const named = await preview();
  expect(named.losses).toMatchObject([
    { kind: 'change', path: 'a.txt' },
    { kind: 'ignored', path: '.env' },
  ]);
  await expect(backend.call('thread/delete', { thread })).rejects.toMatchObject({ code: 'WOULD_LOSE_WORK' });
  for (const more of [{ 'a.txt': 'more\n' }, { '.env': 'more\n' }, { 'new.txt': '' }] as Record<string, string>[]) {
    const { token } = await preview();
    write(tree.path, more);
    await expect(backend.call('thread/delete', { thread, confirm: token })).rejects.toMatchObject({ code: 'WOULD_LOSE_WORK' });
  }
  await backend.call('thread/delete', { thread, confirm: (await preview()).token });
  expect([existsSync(tree.path), await backend.call('thread/list', {})]).toEqual([false, []]);
});

test('Delete All Clean Threads keeps one that has gained work since', async () => {
  const { backend, open } = projectWith(FILES);
  const [clean, busy] = [await open(), await open()];
  write(busy.tree.path, { 'new.txt': 'work' });
  expect(await backend.call('storage/deleteClean', { threads: [clean.id, busy.id] })).toEqual({ deleted: [clean.id], kept: [busy.id] });
  expect([existsSync(clean.tree.path), read(busy.tree.path, 'new.txt')]).toEqual([false, 'work']);
});

test('archiving frees the tree, and opening the thread rebuilds it with its commits, changes and setup', async () => {
  const threads = { copy: ['.env'], setup: ['mkdir -p node_modules && touch node_modules/installed'] };
  const { backend, project, open, run, afterSetup } = projectWith(FILES, { config: { threads } });
  write(project, { '.env': 'A=1\n' });
  const { id: thread, tree } = await open();
  await run(thread, 'echo b > a.txt && git commit -qam own && echo new > new.txt');
  const before = contents(tree.path);

  expect(await backend.call('thread/archive', { thread })).toMatchObject({ state: 'archived' });
  expect([existsSync(tree.path), git(project, 'log', '-1', '--format=%s', tree.branch!)]).toEqual([false, 'own']);
  expect((await backend.call('storage/report', {})).projects[0]!.trees).toMatchObject([{ archived: true, bytes: 0 }]);
  await backend.restart();
  await backend.call('thread/prepare', { thread });
  expect(await afterSetup(thread)).toMatchObject({ state: 'idle', tree });
  expect([contents(tree.path), git(tree.path, 'status', '--porcelain')]).toEqual([before, '?? new.txt']);
});

test('archiving is refused for what a snapshot cannot hold', async () => {
  const { backend, open } = projectWith(FILES);
  const { id: thread, tree } = await open();
  write(tree.path, { '.env': 'only here' });
  await expect(backend.call('thread/archive', { thread })).rejects.toMatchObject({
    code: 'WOULD_LOSE_WORK',
    details: { losses: [{ path: '.env' }] },
  });
  expect(read(tree.path, '.env')).toBe('only here');
});

test("a thread's pages are listed and previewed until it is deleted", async () => {
  const { backend, open, run } = projectWith(FILES);
  const { id: thread } = await open();
  await expect(backend.call('tree/preview', { thread })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await run(thread, 'echo built > index.html');
  expect((await backend.call('thread/get', { thread })).pages).toEqual(['index.html']);
  const { url } = await backend.call('tree/preview', { thread });
  expect(await (await fetch(url)).text()).toBe('built\n');
  await backend.call('thread/delete', { thread, confirm: (await backend.call('thread/deletePreview', { thread })).token });
  expect((await fetch(url)).status).toBe(404);
});
