import { describe, expect, onTestFinished, test } from 'vitest';
import type { ThreadSummary } from '../../server/protocol/threads';
import { contents, git, read, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { refusal, sharedBackend, shell } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': '1\n2\n3\n4\n5\n', 'b.txt': 'b\n', 'src/c.txt': 'c\n', bin: '\0\x01' };

async function diverged(agent: string, user: string, files: Record<string, string | Buffer> = FILES) {
  const made = make(files);
  const thread = await made.start();
  await thread.sh(agent);
  shell(made.path, user);
  return { ...made, thread };
}

describe("an update merges the user's work", () => {
  test.each([
    ['in UTF-8', 'ü\n'],
    ['with CRLF', '\r\n'],
    ['in GBK', Buffer.from([0xc4, 0xe3, 0xba, 0xc3, 0x0a])],
  ])('line by line %s, and bytes stay bytes', async (_, ending) => {
    const text = (...lines: string[]) => Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from(ending)]));
    const { path, thread } = await diverged('true', 'true', { 'a.txt': text('1', '2', '3') });
    write(thread.tree, { 'a.txt': text('1', '2', 'agent') });
    write(path, { 'a.txt': text('mine', '2', '3') });
    expect(await thread.update()).toMatchObject({ files: [{ path: 'a.txt' }], conflicts: [] });
    await thread.land();
    expect(contents(path)).toEqual({ 'a.txt': text('mine', '2', 'agent').toString('latin1') });
  });

  test('in UTF-16 only whole, since its lines do not end at a byte', async () => {
    const text = (...lines: string[]) => Buffer.from(`\ufeff${lines.join('\r\n')}\r\n`, 'utf16le');
    const [old, agents, mine] = [text('1', '\u4e0a', '3'), text('1', '\u4e0a', 'agent'), text('mine', '\u4e0a', '3')];
    const { path, thread } = await diverged('true', 'true', { both: old, mine: old });
    write(thread.tree, { both: agents });
    write(path, { both: mine, mine });
    expect((await thread.update()).conflicts).toMatchObject([{ path: 'both', why: 'binary' }]);
    const merged = { both: agents.toString('latin1'), mine: mine.toString('latin1') };
    expect(contents(thread.tree)).toEqual(merged);
    await thread.call('changeset/resolve', { path: 'both', take: 'thread' });
    await thread.land({ allow: ['WOULD_UNDO_WORK'] });
    expect(contents(path)).toEqual(merged);
  });

  test('of every kind, after a safety snapshot, and leaves the checkout alone', async () => {
    const user = 'chmod +x a.txt; rm b.txt; mkdir b.txt; echo in > b.txt/x; mv src lib; ln -s a.txt link; echo same > both';
    const { path, thread } = await diverged('echo 6 >> a.txt; echo same > both', user);
    const [before, work] = [wholeState(path), contents(thread.tree)];
    const { conflicts, safety } = await thread.update();
    expect([conflicts, await thread.changes(), wholeState(path)]).toEqual([[], ['modified a.txt'], before]);
    expect(contents(thread.tree)).toEqual({ ...before.files, 'a.txt': `(x) ${FILES['a.txt']}6\n` });
    await thread.restore({ snapshot: safety });
    expect([contents(thread.tree), await thread.changes()]).toEqual([work, ['modified a.txt', 'added both']]);
  });

  test('in a file that the user has come to ignore, when the thread changed it too', async () => {
    const { path, thread } = await diverged(
      'echo 6 >> a.txt',
      `git rm -q --cached *.txt; echo '/*.txt' > .gitignore; printf '0\\n1\\n2\\n3\\n4\\n5\\n' > a.txt; echo secret > b.txt`,
    );
    await thread.update();
    await thread.land();
    expect([read(path, 'a.txt'), read(thread.tree, 'b.txt')]).toEqual([`0\n${FILES['a.txt']}6\n`, 'b\n']);
  });

  test('and takes nothing for deleted that a sparse checkout now leaves out', async () => {
    const { thread } = await diverged('echo more >> src/c.txt', 'git sparse-checkout set --cone other');
    expect([await thread.update(), await thread.changes()]).toMatchObject([{ files: [], conflicts: [] }, ['modified src/c.txt']]);
  });

  test.each([
    ['follows the checkout', 'echo 6 >> a.txt', 'git commit -qam mine', 'mine'],
    ['follows a rewritten history', 'echo 6 >> a.txt', 'git commit -qam mine --amend', 'mine'],
    ['stays when it has commits of its own', 'echo 6 >> a.txt; git commit -qam agent', 'git commit -qam mine', 'agent'],
  ])("and the thread's branch %s", async (_, agent, commit, subject) => {
    const { thread } = await diverged(agent, `echo mine >> b.txt; ${commit}`);
    await thread.update();
    expect([git(thread.tree, 'log', '-1', '--format=%s'), await thread.changes()]).toEqual([subject, ['modified a.txt']]);
    expect(git(thread.tree, 'status', '--porcelain')).toBe(subject === 'mine' ? 'M a.txt' : 'M b.txt');
  });
});

describe.each([
  ['the same lines', 'echo agent > a.txt', 'echo mine > a.txt', 'a.txt', 'text'],
  ['a file that both added', 'echo agent > new', 'echo mine > new', 'new', 'text'],
  ['a binary file', 'echo agent >> bin', 'echo mine >> bin', 'bin', 'binary'],
  ['a link', 'ln -s a.txt link', 'ln -s b.txt link', 'link', 'binary'],
  ['a file that the user deleted', 'echo agent >> a.txt', 'rm a.txt', 'a.txt', 'deleted'],
  ['a file that the agent deleted', 'rm a.txt', 'echo mine >> a.txt', 'a.txt', 'deleted'],
  ["the user's file and the agent's folder", 'mkdir new; echo agent > new/x', 'echo mine > new', 'new', 'blocked'],
  ["the user's folder and the agent's file", 'echo agent > new', 'mkdir new; echo mine > new/x', 'new/x', 'blocked'],
])('a conflict over %s', (_, agent, user, file, why) => {
  test.each(['thread', 'checkout'])("blocks landing until it is resolved, here with the %s's side", async (take) => {
    const { path, thread } = await diverged(`${agent}; echo more >> b.txt`, user);
    const sides = { thread: contents(thread.tree), checkout: { ...contents(path), 'b.txt': 'b\nmore\n' } };
    expect((await thread.update()).conflicts).toMatchObject([{ path: file, why }]);
    for (const act of [thread.land, thread.update, () => thread.commit('work')]) {
      expect(await refusal(act())).toMatchObject({ code: 'UNRESOLVED_CONFLICTS', paths: [file] });
    }
    expect(await thread.call('changeset/resolve', { path: file, take })).toEqual([]);
    await thread.land({ allow: ['WOULD_UNDO_WORK'] });
    expect(contents(path)).toEqual(sides[take as keyof typeof sides]);
  });
});

describe('a text conflict', () => {
  async function conflicted() {
    const made = await diverged('echo agent > b.txt', 'echo mine > b.txt');
    const { conflicts, safety } = await made.thread.update();
    const open = async () => (await made.thread.call('changeset/conflicts')).map(({ path }: any) => path);
    return { ...made, conflict: conflicts[0], safety, open, marked: read(made.thread.tree, 'b.txt') };
  }

  test('has markers and three sides, and is open for as long as the markers are there', async () => {
    const { backend, path, thread, conflict, open, marked } = await conflicted();
    expect(marked).toBe('<<<<<<< thread\nagent\n=======\nmine\n>>>>>>> checkout\n');
    const side = async (snapshot: string) =>
      atob((await backend.call('snapshot/read', { project: path, snapshot, path: 'b.txt' }))!.base64);
    expect(await Promise.all([conflict.base, conflict.checkout, conflict.thread].map(side))).toEqual(['b\n', 'mine\n', 'agent\n']);
    write(thread.tree, { 'b.txt': '' });
    expect(await open()).toEqual([]);
    write(thread.tree, { 'b.txt': marked });
    expect((await refusal(thread.land())).code).toBe('UNRESOLVED_CONFLICTS');
    await thread.sh(`printf 'mine\\nagent\\n' > b.txt`);
    await thread.land();
    expect(read(path, 'b.txt')).toBe('mine\nagent\n');
  });

  test('goes and comes with restore, undo and fork, and goes with a drop', async () => {
    const { path, thread, safety, open } = await conflicted();
    await thread.restore({ snapshot: safety });
    expect(await open()).toEqual([]);
    await thread.restore({ undo: true });
    expect(await open()).toEqual(['b.txt']);
    expect((await refusal((await thread.fork({ now: true })).land())).code).toBe('UNRESOLVED_CONFLICTS');
    await thread.drop();
    expect([await open(), contents(thread.tree)]).toEqual([[], contents(path)]);
  });

  test('can be accepted as it is', async () => {
    const { path, thread, marked } = await conflicted();
    await thread.call('changeset/resolve', { path: `${path}/b.txt`, take: 'asIs' });
    await thread.land();
    expect(read(path, 'b.txt')).toBe(marked);
  });

  test('is never handed to a shell as a prompt', async () => {
    const { thread } = await conflicted();
    expect((await refusal(thread.call('run/resolveConflicts'))).code).toBe('BAD_REQUEST');
  });
});

test("the rail is told of overlapping threads, and of a conflict that one's landing makes for the other", async () => {
  const { backend, start } = make(FILES);
  const window = await backend.connect({ answers: 'all' });
  onTestFinished(() => window.close());
  const rail = new Map<string, ThreadSummary['changes']>();
  window.on('thread/changed', ({ id, changes }) => rail.set(id, changes));
  const [one, two] = [await start(), await start()];
  await one.sh('echo one >> a.txt; echo one >> b.txt');
  await two.sh('echo two >> a.txt');
  await eventually(() => {
    expect(rail.get(one.id)).toEqual({
      files: 2,
      added: 2,
      removed: 0,
      wouldConflict: [],
      unresolved: [],
      overlaps: [{ thread: two.id, paths: ['a.txt'] }],
    });
    expect(rail.get(two.id)?.overlaps).toEqual([{ thread: one.id, paths: ['a.txt'] }]);
  });
  await one.land();
  await eventually(() => expect([rail.get(one.id), rail.get(two.id)]).toMatchObject([null, { wouldConflict: ['a.txt'], overlaps: [] }]));
  await two.update();
  await eventually(() => expect(rail.get(two.id)).toMatchObject({ wouldConflict: [], unresolved: ['a.txt'] }));
});
