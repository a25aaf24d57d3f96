import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/dist';
import { contents, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { refusal, sharedBackend, shell } from '../support/threads';

const env = { OFFSHOOT_WATCH: 'off', NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/support/caseless-disk.cjs'))}` };
const make = sharedBackend({ env, config: { threads: { sandbox: 'off' } } });
const FILES = {
  '.gitignore': '*.log\n',
  'button.tsx': 'button\n',
  'src/a.txt': 'a\n',
  'src/ui/b.txt': 'b\n',
  'caf\u00e9/\u00fc.txt': 'u\n',
};

test.each([
  ['a file', 'mv button.tsx Button.tsx'],
  ['a file that is edited too', 'mv button.tsx Button.tsx; echo more >> Button.tsx'],
  ['a folder', 'mv src Src'],
  ['an inner folder', 'mv src/ui src/UI'],
  ['a folder and what it holds', 'mv src/ui src/UI; mv src/a.txt src/A.txt; mv src SRC'],
  ['a file that becomes a folder', 'rm button.tsx; mkdir Button.tsx; echo in > Button.tsx/x'],
  ['a folder that becomes a file', 'rm -r src; echo file > SRC'],
  ["a file's Unicode form", 'mv caf\u00e9/\u00fc.txt caf\u00e9/u\u0308.txt'],
  ["a folder's Unicode form", 'mv caf\u00e9 cafe\u0301'],
])('a new spelling of %s is restored, landed and taken back exactly', async (_, rename) => {
  const { backend, path, start } = make(FILES);
  const thread = await start();
  await thread.sh(rename);
  const renamed = contents(thread.tree);
  await thread.restore({ prompt: 1 });
  expect([contents(thread.tree), await thread.changes()]).toEqual([FILES, []]);
  await thread.restore({ undo: true });
  expect(contents(thread.tree)).toEqual(renamed);
  await thread.land();
  expect([contents(path), await thread.changes()]).toEqual([renamed, []]);
  await backend.call('changeset/undo', { project: path });
  expect(contents(path)).toEqual(FILES);
  await thread.drop();
  expect(contents(thread.tree)).toEqual(FILES);
});

test.each([
  ['an ignored file', { 'src/ui/mine.log': 'mine\n' }],
  ["the user's new file", { 'src/mine.txt': 'mine\n' }],
])('a folder that also holds %s keeps its spelling, and nothing lands', async (_, mine) => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('mv src Src');
  write(path, mine);
  const { code, conflicts } = await refusal(thread.land());
  expect([code, conflicts[0], contents(path)]).toMatchObject(['PATCH_CONFLICT', { why: 'blocked' }, { ...FILES, ...mine }]);
});

test('a landing that cannot be recorded gives the old spellings back', async () => {
  const { backend, path, start } = make(FILES);
  const thread = await start();
  await thread.sh('mv button.tsx Button.tsx; mv src Src');
  const log = join(backend.home, 'threads', thread.id, 'log.jsonl');
  shell(path, `mv '${log}' ../log; mkdir '${log}'`);
  await refusal(thread.land());
  expect(contents(path)).toHaveProperty(['Src/a.txt']);
  shell(path, `rmdir '${log}'; mv ../log '${log}'`);
  await eventually(() => expect(contents(path)).toEqual(FILES));
});

test('a rename that the user has made too removes nothing', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  const rename = 'mv button.tsx Button.tsx; mv src Src';
  await thread.sh(`${rename}; echo new > new.txt`);
  shell(path, rename);
  await thread.land();
  expect(contents(path)).toEqual(contents(thread.tree));
});

test("a new file never replaces the user's file of another spelling", async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo agent > NOTES');
  write(path, { notes: 'mine\n' });
  expect([(await refusal(thread.land())).conflicts, contents(path)]).toMatchObject([[{ why: 'created' }], { notes: 'mine\n' }]);
});

test('an empty folder of another spelling gives way', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('mkdir Docs; echo new > Docs/new');
  mkdirSync(join(path, 'docs'));
  await thread.land();
  expect(readdirSync(path).filter((name) => /docs/i.test(name))).toEqual(['Docs']);
});
