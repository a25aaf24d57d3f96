import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { refusal, sharedBackend, shell, type Driven } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend({ config: { threads: { sandbox: 'off' } } });
const FILES = { 'a.txt': '1\n2\n3\n', 'b.txt': 'b\n', 'c.txt': 'c\n' };
const codesOf = async (acts: (() => Promise<unknown>)[]) => {
  const codes = new Set<string>();
  for (const act of acts) codes.add((await refusal(act())).code);
  return [...codes];
};
/** Everything that changes a thread's files, or takes them away. */
const changesTo = (thread: Driven, more = {}) => [
  () => thread.land(more),
  () => thread.drop(more),
  () => thread.update(more),
  () => thread.commit('work', more),
  () => thread.restore({ prompt: 1 }, more),
  () => thread.call('thread/archive', more),
];

test('land, drop and commit are refused when the changeset is no longer the one shown', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 4 >> a.txt');
  const seen = { expect: (await thread.call('changeset/get')).token };
  write(thread.tree, { 'a.txt': 'later\n' });
  expect(await codesOf([() => thread.land(seen), () => thread.drop(seen), () => thread.commit('work', seen)])).toEqual(['STALE']);
  expect(contents(path)).toEqual(FILES);
  write(thread.tree, { 'a.txt': '1\n2\n3\n4\n' });
  await thread.land(seen);
});

describe('undoing carried-in work', () => {
  const CARRIED = `printf '1\\nmine\\n3\\n' > a.txt; rm b.txt; echo mine >> c.txt; echo notes > notes`;

  test.each([
    ['git reset --hard', ['a.txt', 'b.txt', 'c.txt']],
    ['git stash -u', ['a.txt', 'b.txt', 'c.txt', 'notes']],
    ['git clean -f', ['notes']],
    ['git reset --hard && echo agent >> c.txt', ['a.txt', 'b.txt', 'c.txt']],
    ['git restore a.txt && echo agent >> a.txt', ['a.txt']],
  ])('with %s needs a confirmation of its own, in a fork too', async (command, paths) => {
    const { path, start } = make(FILES, { setUp: CARRIED });
    const before = contents(path);
    const thread = await start();
    await thread.sh(`${command} && echo new > new`);
    for (const one of [thread, await thread.fork({ now: true })])
      expect(await refusal(one.land())).toMatchObject({ code: 'WOULD_UNDO_WORK', paths });
    await thread.land({ files: ['new'] });
    expect(contents(path)).toEqual({ ...before, new: 'new\n' });
    await thread.land({ allow: ['WOULD_UNDO_WORK'] });
    expect(contents(path)).toEqual(contents(thread.tree));
  });

  test('counts an executable bit', async () => {
    const thread = await make(FILES, { setUp: 'chmod +x a.txt' }).start();
    await thread.sh('git reset --hard');
    expect(await thread.changes()).toEqual(['modified a.txt (undoes)']);
  });

  test.each([
    'echo more >> a.txt; echo edited > c.txt; echo edited >> notes',
    'mv notes moved',
    'git stash && git stash pop && echo more >> c.txt',
  ])('is not what %s does', async (command) => {
    const { path, start } = make(FILES, { setUp: CARRIED });
    const thread = await start();
    await thread.sh(command);
    await thread.land();
    expect(contents(path)).toEqual(contents(thread.tree));
  });
});

test.each([
  ['another branch', 'git checkout -qb other', 'other'],
  ['a detached HEAD', 'git checkout -q --detach', null],
])('with the checkout on %s, Land and Update ask, and nothing updates by itself', async (_, move, checkout) => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 4 >> a.txt');
  shell(path, `${move}; echo other > other.txt; git add -A; git commit -qm other`);
  const before = wholeState(path);
  for (const act of [thread.land, thread.update])
    expect(await refusal(act())).toMatchObject({ code: 'BRANCH_CHANGED', branches: { thread: 'main', checkout } });
  expect(wholeState(path)).toEqual(before);
  await thread.land({ allow: ['BRANCH_CHANGED'] });
  expect(existsSync(join(thread.tree, 'other.txt'))).toBe(false);

  await thread.update({ allow: ['BRANCH_CHANGED'] });
  await thread.sh('echo 5 >> a.txt');
  await thread.land();
  expect([contents(thread.tree), git(thread.tree, 'rev-parse', 'HEAD')]).toEqual([contents(path), git(path, 'rev-parse', 'HEAD')]);
});

test('nothing is written over a file that a window has unsaved', async () => {
  const { backend, path, start } = make(FILES, { setUp: 'ln -s project ../link' });
  const thread = await start();
  await thread.sh('echo 4 >> a.txt');
  const window = await backend.connect({ unsaved: [join(path, '../link/a.txt')] });
  onTestFinished(() => window.close());
  const conflict = { code: 'PATCH_CONFLICT', conflicts: [{ path: 'a.txt', why: 'unsaved' }] };
  expect(await refusal(thread.land())).toMatchObject(conflict);

  await window.call('client/update', { unsaved: [join(thread.tree, 'a.txt')] });
  write(path, { 'a.txt': '0\n1\n2\n3\n' });
  expect(await codesOf([...changesTo(thread), () => thread.call('thread/delete')])).toEqual(['UNSAVED_CHANGES']);
  expect(read(thread.tree, 'a.txt')).toBe('1\n2\n3\n4\n');

  await window.call('client/update', { unsaved: [join(thread.tree, 'b.txt'), join(path, 'b.txt')] });
  await thread.update();
  await thread.land();
  await window.call('client/update', { unsaved: [join(path, 'a.txt')] });
  expect(await refusal(backend.call('changeset/undo', { project: path }))).toMatchObject(conflict);
});

describe('a live run', () => {
  async function running(thread: Driven) {
    const run = thread.call('run/ask', { text: 'echo live > live && exec sleep 600' });
    await eventually(() => expect(read(thread.tree, 'live')).toBe('live\n'));
    return async () => expect((await Promise.all([run, thread.call('run/cancel')]))[0].stopReason).toBe('cancelled');
  }

  test('holds its changeset against every client, and cannot be released', async () => {
    const { backend, path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo 4 >> a.txt');
    await thread.land();
    const stop = await running(thread);
    const more = [
      () => thread.call('changeset/release'),
      () => thread.sh('true'),
      () => thread.fork({ now: true }),
      () => backend.call('changeset/undo', { project: path }),
    ];
    expect(await codesOf([...changesTo(thread, { allow: ['TERMINAL_ACTIVE'] }), ...more])).toEqual(['RUN_ACTIVE']);
    expect((await backend.cli('-C', path, '--json', 'changeset', 'land')).json.error.code).toBe('RUN_ACTIVE');
    expect(await (await thread.fork({ prompt: 1 })).changes()).toEqual([]);
    await stop();
    expect(await thread.call('changeset/release')).toEqual({ released: false });
    await thread.land();
  });

  test('with trees off keeps other threads from restoring the checkout under it', async () => {
    const { start } = make(FILES);
    const [thread, other] = [await start({ tree: 'off' }), await start({ tree: 'off' })];
    await thread.sh('echo 4 >> a.txt');
    const stop = await running(other);
    expect(await refusal(thread.restore({ prompt: 1 }))).toMatchObject({ code: 'RUN_ACTIVE', holder: other.id });
    await stop();
  });
});

describe('a terminal agent', () => {
  async function inTerminal(script = '') {
    const made = make(FILES);
    const thread = await made.start();
    await thread.sh('echo 4 >> a.txt');
    await thread.call('terminal/launch', { agent: 'terminal' });
    const agent = spawn('sh', ['-c', `${script}\nexec cat`], { stdio: ['pipe', 'ignore', 'ignore'] });
    onTestFinished(() => void agent.kill());
    await thread.call('terminal/started', { pid: agent.pid });
    const settled = async () => (await thread.call('thread/get')).snapshots.filter(({ reason }: any) => reason === 'settled');
    return { ...made, thread, agent, settled, end: () => (agent.kill(), once(agent, 'exit')) };
  }

  test('gets a snapshot whenever the files settle, and when it ends', async () => {
    const { thread, settled } = await inTerminal();
    write(thread.tree, { 'b.txt': 'first\n' });
    await eventually(async () => expect(await settled()).toHaveLength(1));
    write(thread.tree, { 'b.txt': 'last\n' });
    await thread.call('terminal/ended');
    const [first, ...rest] = await settled();
    await thread.restore({ snapshot: first.id });
    expect([read(thread.tree, 'b.txt'), rest.length]).toEqual(['first\n', 1]);
  });

  test('that is not sandboxed has the changes to the checkout reported, once', async () => {
    const { path, thread, end } = await inTerminal();
    write(path, { 'b.txt': 'outside\n' });
    await thread.sh('true');
    await end();
    await thread.call('terminal/ended');
    await thread.call('terminal/ended');
    const { notices } = await thread.call('thread/get');
    expect(notices).toMatchObject([{ kind: 'warning', text: expect.stringContaining('terminal agent ran: b.txt.') }]);
  });

  test.each([
    ['', 'SIGHUP'],
    ["trap '' HUP", 'SIGKILL'],
  ])('is ended by a delete, but not by one that is refused %s', async (script, signal) => {
    const { thread, agent } = await inTerminal(script);
    const { code, token } = await refusal(thread.call('thread/delete'));
    expect([code, agent.signalCode]).toEqual(['WOULD_LOSE_WORK', null]);
    const exit = once(agent, 'exit');
    await thread.call('thread/delete', { confirm: token });
    expect([(await exit)[1], existsSync(thread.tree)]).toEqual([signal, false]);
  });

  test('keeps a clean thread from Delete All Clean Threads, and is ended by an archive that was allowed', async () => {
    const { backend, thread, agent } = await inTerminal();
    await thread.land({ allow: ['TERMINAL_ACTIVE'] });
    expect(await backend.call('storage/deleteClean', { threads: [thread.id] })).toEqual({ deleted: [], kept: [thread.id] });
    await Promise.all([once(agent, 'exit'), thread.call('thread/archive', { allow: ['TERMINAL_ACTIVE'] })]);
    expect(existsSync(thread.tree)).toBe(false);
  });

  test('makes changes ask first, and can be released only once it is gone', async () => {
    const { path, thread, end } = await inTerminal();
    expect(await codesOf(changesTo(thread))).toEqual(['TERMINAL_ACTIVE']);
    expect(await refusal(thread.land())).toMatchObject({ holder: thread.id, gone: false });
    expect((await refusal(thread.call('changeset/release'))).code).toBe('RUN_ACTIVE');
    write(path, { 'mine.txt': 'mine\n' });
    await thread.land({ allow: ['TERMINAL_ACTIVE'] });
    expect([read(path, 'a.txt'), existsSync(join(thread.tree, 'mine.txt'))]).toEqual(['1\n2\n3\n4\n', false]);

    await end();
    expect(await refusal(thread.update())).toMatchObject({ code: 'TERMINAL_ACTIVE', holder: thread.id, gone: true });
    expect(await thread.call('changeset/release')).toEqual({ released: true });
    await thread.update();
    expect(contents(thread.tree)).toEqual(contents(path));
  });
});
