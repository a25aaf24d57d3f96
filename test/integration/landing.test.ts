import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { refusal, sharedBackend, shell } from '../support/threads';
import { modeOf, wholeState } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': '1\n2\n3\n4\n5\n', 'b.txt': 'b\n', 'src/c.txt': 'c\n', '.gitignore': '.env\n' };

test("the user's unrelated edits, staged and not, are untouched", async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo more >> src/c.txt');
  shell(path, 'echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt; rm b.txt; echo mine > mine.txt');
  const before = wholeState(path);
  await thread.land();
  expect(wholeState(path)).toEqual({ ...before, files: { ...before.files, 'src/c.txt': 'c\nmore\n' } });
  expect([contents(thread.tree), await thread.changes()]).toEqual([contents(path), []]);
});

describe('a landing is refused whole when', () => {
  test.each([
    ['both edited a file', 'echo agent >> b.txt', 'echo mine >> b.txt', 'b.txt', 'edited'],
    [
      'the edit kept its size and mtime',
      'echo agent >> b.txt',
      'cp -p b.txt ../was; echo B > b.txt; touch -r ../was b.txt',
      'b.txt',
      'edited',
    ],
    ['both created a file', 'echo agent > new', 'echo mine > new', 'new', 'created'],
    ['the user deleted what it edits', 'echo agent >> b.txt', 'rm b.txt', 'b.txt', 'deleted'],
    ['the user edited what it deletes', 'rm b.txt', 'echo mine >> b.txt', 'b.txt', 'edited'],
    ['the user edited what it renames', 'mv b.txt moved', 'echo mine >> b.txt', 'b.txt', 'edited'],
    ['a file stands where a folder must go', 'mkdir new; echo agent > new/x', 'echo mine > new', 'new/x', 'blocked'],
    ['a folder stands where a file must go', 'echo agent > new', 'mkdir new; echo mine > new/x', 'new', 'blocked'],
    ['a folder that it replaces has an ignored file', 'rm -r src; echo agent > src', 'echo mine > src/.env', 'src', 'blocked'],
    ['it adds a path where the checkout has an ignored file', 'echo agent > .env; git add -f .env', 'echo mine > .env', '.env', 'created'],
  ])('%s', async (_, agent, user, file, why) => {
    const { backend, path, start } = make(FILES);
    const thread = await start();
    await thread.sh(`echo 6 >> a.txt; ${agent}`);
    shell(path, user);
    const before = wholeState(path);
    expect(await backend.call('thread/list', { project: path })).toMatchObject([{ changes: { wouldConflict: [file] } }]);
    const allow = ['WOULD_UNDO_WORK', 'BRANCH_CHANGED'];
    expect(await refusal(thread.land({ allow }))).toMatchObject({ code: 'PATCH_CONFLICT', conflicts: [{ path: file, why }] });
    expect([wholeState(path), await backend.call('changeset/history', { project: path })]).toEqual([before, []]);
  });
});

test("a file that already has the thread's content is no conflict, and is not undone with the landing", async () => {
  const { backend, path, start } = make(FILES);
  const thread = await start();
  const both = 'echo same >> b.txt; rm src/c.txt';
  await thread.sh(`echo 6 >> a.txt; ${both}`);
  shell(path, both);
  const before = contents(path);
  await thread.land();
  await backend.call('changeset/undo', { project: path });
  expect([contents(path), await thread.changes()]).toEqual([before, ['modified a.txt']]);
});

test.each([
  ['leaves its work uncommitted', ''],
  ['commits its work', '&& git commit -qam agent'],
])('landing, committing and landing again is no conflict and no lost work when the agent %s', async (_, commit) => {
  const { path, start } = make(FILES);
  const thread = await start();
  for (const line of ['6', '7']) {
    await thread.sh(`echo ${line} >> a.txt ${commit}`);
    await thread.land();
    git(path, 'commit', '-qam', line);
  }
  expect([read(path, 'a.txt'), await thread.losses()]).toEqual([`${FILES['a.txt']}6\n7\n`, []]);
  await thread.call('thread/delete');
});

test('modes are kept through a landing and its undoing, and a new private file stays private', async () => {
  const { backend, path, start } = make({ ...FILES, gone: 'x', linked: 'y' }, { setUp: 'chmod 600 a.txt gone linked; chmod 640 b.txt' });
  const before = wholeState(path);
  const thread = await start();
  await thread.sh('echo 6 >> a.txt; chmod +x b.txt; rm gone; ln -sf a.txt linked; echo key > key; chmod 600 key');
  await thread.land();
  expect(['a.txt', 'b.txt', 'key'].map((file) => modeOf(path, file))).toEqual([0o600, 0o750, 0o600]);
  await backend.call('changeset/undo', { project: path });
  expect(wholeState(path)).toEqual(before);
});

test('a path that names .git in any spelling never lands', async () => {
  const { path, start } = make(FILES);
  const names = ['.GIT', '.Git.', '.git ', 'GIT~1', '.g\u200cit', '.git::$INDEX_ALLOCATION', 'src/.gIt'];
  const thread = await start();
  write(thread.tree, { ...Object.fromEntries(names.map((name) => [`${name}/config`, 'x'])), 'src/.git/config': 'x', 'new.txt': 'new' });
  const { files, skipped } = await thread.call('changeset/get');
  expect([files.length, skipped.map((one: any) => one.path)]).toEqual([1, names.toSorted()]);
  for (const name of [...names, '.git']) expect((await refusal(thread.land({ files: [`${name}/config`] }))).code).toBe('NOT_FOUND');
  await thread.land();
  expect([contents(path), existsSync(join(path, 'src/.git'))]).toEqual([{ ...FILES, 'new.txt': 'new' }, false]);
});

describe('what ignore rules come to hide or show', () => {
  test.each([false, true])("the user's untracked notes do not land as deleted when the agent ignores them (plain: %s)", async (plain) => {
    const { path, start } = make(FILES, { plain, setUp: 'mkdir notes; echo mine > notes/todo' });
    const thread = await start();
    await thread.sh('echo notes/ >> .gitignore');
    expect(await thread.changes()).toEqual(['modified .gitignore']);
    await thread.land();
    await thread.update();
    expect([read(path, 'notes/todo'), read(thread.tree, 'notes/todo'), await thread.changes()]).toEqual(['mine\n', 'mine\n', []]);
  });

  test('a copied .env that is no longer ignored lands or is committed only by name', async () => {
    const { backend, path, start } = make({ ...FILES, '.worktreeinclude': '.env\n' }, { setUp: 'echo secret > .env' });
    await backend.call('project/trust', { project: path });
    const thread = await start();
    await thread.sh(': > .gitignore; echo edited >> .env; git add -A; git commit -qm agent');
    expect(await thread.changes()).toEqual(['added .env (copied)', 'modified .gitignore']);
    await thread.commit('work');
    expect(git(path, 'diff', '--name-only', 'main', 'work')).toBe('.gitignore');
    expect(await thread.land({ files: ['.'] })).toMatchObject({ files: [{ path: '.gitignore' }], remaining: 0 });
    expect((await refusal(thread.land({ files: ['.env'] }))).code).toBe('PATCH_CONFLICT');
    expect(read(path, '.env')).toBe('secret\n');
    rmSync(join(path, '.env'));
    await thread.land({ files: ['.env'] });
    expect(read(path, '.env')).toBe('secret\nedited\n');
  });
});

describe('chosen files', () => {
  const WORK = 'echo 6 >> a.txt; mv b.txt moved.txt; echo more >> src/c.txt; echo new > src/new.txt';

  test('land alone, a rename whole and a folder with all in it, past a conflict in the rest', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh(WORK);
    write(path, { 'a.txt': 'mine\n' });
    expect((await thread.land({ files: ['moved.txt'] })).remaining).toBe(3);
    expect((await thread.land({ files: [join(path, 'src')] })).remaining).toBe(1);
    expect([contents(path), await thread.changes()]).toEqual([{ ...contents(thread.tree), 'a.txt': 'mine\n' }, ['modified a.txt']]);
  });

  test('are dropped alone; the last drop brings the tree up to the checkout, and all stays restorable', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh(WORK);
    const work = contents(thread.tree);
    write(path, { 'mine.txt': 'mine\n' });
    const before = wholeState(path);
    const { safety } = await thread.drop({ files: ['b.txt', 'src/new.txt'] });
    expect([await thread.changes(), existsSync(join(thread.tree, 'mine.txt'))]).toEqual([['modified a.txt', 'modified src/c.txt'], false]);
    await thread.drop();
    expect([contents(thread.tree), wholeState(path)]).toEqual([before.files, before]);
    await thread.restore({ snapshot: safety });
    expect(contents(thread.tree)).toEqual(work);
  });

  test('must all be in the changeset', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh(WORK);
    const work = contents(thread.tree);
    for (const act of [thread.land, thread.drop]) {
      expect(await refusal(act({ files: ['a.txt', 'typo'] }))).toMatchObject({ code: 'NOT_FOUND', paths: ['typo'] });
      expect((await refusal(act({ files: [] }))).code).toBe('BAD_REQUEST');
      expect((await refusal(act({ files: ['../a.txt'] }))).code).toBe('UNSAFE_PATH');
    }
    expect([contents(path), contents(thread.tree)]).toEqual([FILES, work]);
  });
});

describe('history', () => {
  async function landedTwice() {
    const made = make(FILES, { setUp: 'echo mine >> b.txt' });
    const before = wholeState(made.path);
    const thread = await made.start({ title: 'Work' });
    await thread.sh('echo agent >> b.txt; rm -r src; mkdir -p new/deep; echo new > new/deep/x');
    const first = (await thread.land({ files: ['b.txt', 'src'] })).landing;
    const second = (await thread.land()).landing;
    const undo = (landing?: string) => made.backend.call('changeset/undo', { project: made.path, landing });
    return { ...made, before, thread, first, second, undo };
  }

  test('has a record of each landing with what it replaced, and undoing one stages that work again', async () => {
    const { backend, path, thread, first, second, undo } = await landedTwice();
    await undo(first.slice(0, 6));
    const history = await backend.call('changeset/history', { project: path });
    expect(history).toMatchObject([
      { id: second, undone: false },
      { id: first, undone: true, title: 'Work', files: [{ path: 'b.txt' }, { path: 'src/c.txt' }] },
    ]);
    expect(await backend.call('snapshot/read', { project: path, snapshot: history[1]!.before, path: 'b.txt' })).toEqual({
      base64: btoa('b\nmine\n'),
    });
    expect(await thread.changes()).toEqual(['modified b.txt', 'deleted src/c.txt']);
    expect([(await refusal(undo(first))).code, (await refusal(undo('nothing'))).code]).toEqual(['NOTHING_TO_DO', 'NOT_FOUND']);
    await thread.land();
    expect(contents(path)).toEqual(contents(thread.tree));
  });

  test('outlives the thread, the reclaiming of its space and a restart', async () => {
    const { backend, path, before, thread, undo } = await landedTwice();
    await thread.call('thread/delete');
    await backend.call('backend/settle', {});
    await backend.restart();
    await undo();
    await undo();
    expect([wholeState(path), existsSync(join(path, 'new'))]).toEqual([before, false]);
    expect((await refusal(undo())).code).toBe('NOTHING_TO_DO');
  });

  test('is not undone over a newer edit', async () => {
    const { path, thread, first, undo } = await landedTwice();
    shell(path, 'echo newer >> b.txt');
    const before = wholeState(path);
    expect(await refusal(undo(first))).toMatchObject({
      code: 'PATCH_CONFLICT',
      conflicts: [{ path: 'b.txt', yours: expect.stringContaining('+newer') }],
    });
    expect([wholeState(path), await thread.changes()]).toEqual([before, []]);
  });

  test('gets one record when two clients land at once, and one undoing', async () => {
    const { backend, path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo 6 >> a.txt');
    const twice = async (act: () => Promise<unknown>) => (await Promise.allSettled([act(), act()])).map(({ status }) => status).sort();
    expect(await twice(thread.land)).toEqual(['fulfilled', 'rejected']);
    expect(await twice(() => backend.call('changeset/undo', { project: path }))).toEqual(['fulfilled', 'rejected']);
    expect([contents(path), await thread.changes()]).toEqual([FILES, ['modified a.txt']]);
  });
});
