import { describe, expect, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { startModelServer } from '../support/model-server';
import { eventually } from '../support/project-steps';
import { drive, project, refusal, sharedBackend } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': 'a\n', 'AGENTS.md': 'Be brief.\n' };

async function afterTwoPrompts() {
  const made = make(FILES);
  const parent = await made.start({ title: 'Parent' });
  await parent.sh('echo one > one && git add one && git commit -qm one');
  await parent.sh('echo two > two');
  return { ...made, parent };
}

describe('a fork', () => {
  test.each([
    ['a prompt', { prompt: 1 }, [], expect.stringContaining('echo one')],
    ['the last prompt', {}, ['added one'], 'echo two > two'],
    ['now', { now: true }, ['added one', 'added two'], null],
  ])('from %s has what came before, in a tree of its own, and leaves the parent as it was', async (_, where, changes, draft) => {
    const { parent } = await afterTwoPrompts();
    const look = async () => [await parent.call('thread/get'), wholeState(parent.tree)];
    const before = await look();
    const fork = await parent.fork(where);
    expect(fork.summary).toMatchObject({ parent: parent.id, parentTitle: 'Parent', promptCount: changes.length, draft });
    expect([await fork.changes(), git(fork.tree, 'branch', '--show-current')]).toEqual([changes, `offshoot/${fork.id}`]);
    expect((await fork.sh('echo fork > a.txt')).prompt).toBe(changes.length + 1);
    expect((await fork.call('thread/summary')).draft).toBeNull();
    await fork.drop();
    expect(await look()).toEqual(before);
  });

  test("hands back the prompt's attachments, as its own tree's files, until it is sent one", async () => {
    const parent = await make(FILES).start();
    const selection = { startLine: 1, endLine: 1, text: 'a' };
    await parent.sh('true', { attachments: [{ path: 'AGENTS.md' }, { path: 'a.txt', selection }] });
    const fork = await parent.fork();
    const attachments = fork.summary.draftAttachments;
    expect(attachments).toEqual([{ path: `${fork.tree}/AGENTS.md` }, { path: `${fork.tree}/a.txt`, selection }]);
    await fork.sh('true', { attachments });
    expect((await fork.call('thread/summary')).draftAttachments).toEqual([]);
  });

  test('from now takes edits that no snapshot has yet, also of an archived parent', async () => {
    const { parent } = await afterTwoPrompts();
    write(parent.tree, { typed: 'by hand\n' });
    const files = contents(parent.tree);
    expect(contents((await parent.fork({ now: true })).tree)).toEqual(files);
    await parent.call('thread/archive');
    expect(contents((await parent.fork({ now: true })).tree)).toEqual(files);
  });

  test("is offered the checkout's newer context files, which are then no change of its own", async () => {
    const { path, parent } = await afterTwoPrompts();
    expect(await parent.call('thread/forkPreview')).toEqual({ newerContext: [] });
    write(path, { 'AGENTS.md': 'Be thorough.\n', 'CLAUDE.md': 'New.\n', 'a.txt': 'newer\n' });
    expect(await parent.call('thread/forkPreview')).toEqual({ newerContext: ['AGENTS.md', 'CLAUDE.md'] });
    expect(read((await parent.fork()).tree, 'AGENTS.md')).toBe('Be brief.\n');
    const fork = await parent.fork({ takeContext: true });
    expect([contents(fork.tree), await fork.changes()]).toEqual([{ ...contents(path), 'a.txt': 'a\n', one: 'one\n' }, ['added one']]);
  });

  test('of a prompt that is not there is refused, and leaves nothing', async () => {
    const { backend, path, parent } = await afterTwoPrompts();
    expect((await refusal(parent.fork({ prompt: 3 }))).message).toContain('1 to 2');
    expect((await refusal(parent.fork({ prompt: 1, now: true }))).code).toBe('BAD_REQUEST');
    expect(await backend.call('thread/list', { project: path })).toHaveLength(1);
  });
});

test('Compare shows the conditions that differ and the diff between trees, of one project only', async () => {
  const { backend, path, parent } = await afterTwoPrompts();
  write(path, { 'AGENTS.md': 'Be thorough.\n' });
  const fork = await parent.fork({ takeContext: true });
  await fork.sh('echo other > two; echo answer');
  const compare = (...threads: string[]) => backend.call('thread/compare', { threads });
  const { threads, differences, diffs } = await compare(parent.id, fork.id);
  expect(threads).toMatchObject([
    { id: parent.id, changes: { files: 2 } },
    { id: fork.id, answer: 'answer\n' },
  ]);
  expect(differences.map(({ condition }) => condition)).toEqual(['dirty', 'contextFiles']);
  expect(diffs).toMatchObject([
    { from: parent.id, to: fork.id, files: [{ path: 'AGENTS.md' }, { path: 'two', hunks: expect.stringContaining('-two\n+other') }] },
  ]);
  for (const other of [parent, await make(FILES).start()]) expect((await refusal(compare(parent.id, other.id))).code).toBe('BAD_REQUEST');
});

test('Try Several Ways waits for setup, runs one prompt in several forks, and landing one names the rest', async ({ onTestFinished }) => {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const config = { agents: { pi: { baseUrl: model.url, model: 'scripted-a' } }, threads: { spares: 0, setup: ['sleep 0.2'] } };
  const { backend, path, start } = project(FILES, { config });
  const parent = await start({ choice: { agent: 'pi', mode: 'all' } });
  const tryWays = (ways: object[]) => parent.call('thread/tryWays', { text: '[[write by.txt | {model}]]', ways });
  const forks = (await tryWays([{ model: 'scripted-a' }, { model: 'scripted-b' }])).map((summary: unknown) => drive(backend, summary));
  for (const fork of forks)
    await eventually(async () => expect(await fork.call('thread/summary')).toMatchObject({ state: 'idle', promptCount: 1 }));

  const { differences } = await backend.call('thread/compare', { threads: [forks[0].id, forks[1].id] });
  expect(differences).toEqual([{ condition: 'model', values: ['scripted-a', 'scripted-b'] }]);
  expect((await forks[1].land()).rivals).toEqual([forks[0].id]);
  expect([read(path, 'by.txt').trim(), contents(parent.tree)]).toEqual(['scripted-b', FILES]);
  await refusal(tryWays([{ model: 'scripted-a' }, { agent: 'no-such-agent' }]));
  expect(await backend.call('thread/list', {})).toHaveLength(3);
});
