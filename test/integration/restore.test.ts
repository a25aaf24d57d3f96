import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { refusal, sharedBackend, shell } from '../support/threads';
import { gitState, modeOf } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': '1\n2\n3\n4\n5\n', 'b.txt': 'b\n', 'dir/c.txt': 'c\n', 'dir/deep/d.txt': 'd\n', '.gitignore': '*.log\n' };

/** Each is what the user has, and then what a command does to it. */
const UPHEAVALS = [
  [
    'edits, deletions, renames, and a file swapped with a folder',
    '',
    'echo 6 >> a.txt; mv dir moved; echo now > dir; rm b.txt; mkdir b.txt; echo e > b.txt/e',
  ],
  [
    'awkward names',
    `for n in '漢字' 'a b' '[x]' '*' '-rf' ':(top)x' '"q"' 'back\\slash' "$(printf 'new\\nline')" "$(printf 'bad\\377\\376')"; do echo old > "./$n"; mkdir "./d$n"; echo old > "./d$n/$n"; done`,
    `for f in ./*; do if [ -f "$f" ]; then echo new >> "$f"; else mv "$f" "$f!"; fi; done; echo x > "$(printf 'also\\351')"`,
  ],
  ['a rename of case only', '', 'mv b.txt B.txt; mv dir DIR'],
  [
    'binary, GBK and UTF-16 bytes',
    `printf '\\0\\1\\377' > bin; printf '\\304\\343\\272\\303\\n' > gbk; printf '\\377\\376a\\0\\r\\0\\n\\0' > utf16`,
    `printf '\\376\\0' >> bin; printf '\\312\\300\\n' >> gbk; printf 'b\\0' >> utf16`,
  ],
  [
    'file, folder and dangling links, and executable bits',
    'ln -s a.txt to-file; ln -s dir to-dir; ln -s nowhere dangling; echo run > run.sh; chmod +x run.sh',
    'rm to-file to-dir; echo plain > to-file; mkdir to-dir; echo x > to-dir/c.txt; ln -sf elsewhere dangling; chmod -x run.sh; chmod +x a.txt; ln -sf a.txt b.txt',
  ],
];

describe.each(['a worktree', 'a copy', 'the checkout'])('in %s', (where) => {
  test.each(UPHEAVALS)('restore, undo, land and undo landing are exact with %s', async (_, setUp, command) => {
    const plain = where === 'a copy';
    const { backend, path, start } = make(FILES, { plain, setUp: plain || !setUp ? setUp : `${setUp}; git add -A; git commit -qm more` });
    const before = contents(path);
    const thread = await start({ tree: where === 'the checkout' ? 'off' : 'on' });
    expect(contents(thread.tree)).toEqual(before);
    await thread.sh(command);
    const after = contents(thread.tree);
    await thread.restore({ prompt: 1 });
    expect(contents(thread.tree)).toEqual(before);
    await thread.restore({ undo: true });
    expect(contents(thread.tree)).toEqual(after);
    if (where === 'the checkout') return;
    await thread.land();
    expect(contents(path)).toEqual(after);
    await backend.call('changeset/undo', { project: path });
    expect(contents(path)).toEqual(before);
  });
});

describe.each(['on', 'off'])('with trees %s, ignored files', (tree) => {
  test.each([
    ['that came after the snapshot', '', 'echo private/ >> .gitignore; mkdir private; echo secret > private/key', 'private/key'],
    ['that stop being ignored', 'echo secret > debug.log', ': > .gitignore', 'debug.log'],
  ])('%s survive restore, undo and restore again, and never land unasked', async (_, first, second, file) => {
    const { path, start } = make(FILES);
    const thread = await start({ tree });
    await thread.sh(`${first}\necho more >> b.txt`);
    await thread.sh(second);
    for (const to of [{ prompt: 2 }, { undo: true }, { prompt: 1 }, { undo: true }, { prompt: 2 }, { prompt: 1 }]) {
      await thread.restore(to);
      expect(read(thread.tree, file)).toBe('secret\n');
      if (tree === 'on') expect(await thread.changes()).not.toContain(`added ${file}`);
    }
    if (tree === 'off') return;
    await thread.sh(': > .gitignore');
    expect(await thread.changes()).toEqual(['modified .gitignore', `added ${file} (ignored)`]);
    expect(await (await thread.fork({ now: true })).changes()).toEqual(await thread.changes());
    await thread.land();
    expect([existsSync(join(path, file)), await thread.losses()]).toEqual([false, [`change ${file}`]]);
  });
});

test('only working files change, whatever the agent committed or staged', async () => {
  const thread = await make(FILES).start();
  await thread.sh('echo 6 >> a.txt && git commit -qam agent && echo new > new.txt && git add new.txt');
  const before = [gitState(thread.tree), git(thread.tree, 'rev-parse', 'HEAD')];
  await thread.restore({ prompt: 1 });
  expect(contents(thread.tree)).toEqual(FILES);
  expect([gitState(thread.tree), git(thread.tree, 'rev-parse', 'HEAD')]).toEqual(before);
});

test.each([
  ['core.autocrlf', 'git config core.autocrlf true'],
  ['text=auto', 'echo "* text=auto" > .gitattributes'],
  ['eol=crlf', 'echo "*.txt text eol=crlf" > .gitattributes'],
])('under %s, LF, CRLF and mixed files keep their bytes, and a one-line edit is one line', async (_, setting) => {
  const { path, start } = make(
    { 'lf.txt': '1\n2\n', 'crlf.txt': '1\r\n2\r\n', 'mixed.txt': '1\r\n2\n' },
    { setUp: `${setting}; git add --renormalize .; git add -A; git commit -qm eol --allow-empty` },
  );
  const before = contents(path);
  const thread = await start();
  await thread.sh(`for f in *.txt; do printf '3\\r\\n' >> $f; done`);
  const after = contents(thread.tree);
  const { files } = await thread.call('changeset/get');
  expect(files.map(({ added, removed, undoesWork }: any) => [added, removed, undoesWork])).toEqual(Array(3).fill([1, 0, undefined]));
  await thread.restore({ prompt: 1 });
  expect(contents(thread.tree)).toEqual(before);
  await thread.restore({ undo: true });
  await thread.land();
  expect(contents(path)).toEqual(after);
});

test('nothing is written through a folder that became a link, and unchanged files keep their mtime', async () => {
  const { path, start } = make(FILES, { setUp: 'mkdir ../outside && echo theirs > ../outside/c.txt' });
  const outside = join(path, '../outside');
  const thread = await start();
  const stamp = () => statSync(join(thread.tree, 'a.txt')).mtimeMs;
  const before = stamp();
  await thread.sh(`rm -r dir && ln -s '${outside}' dir`);
  await thread.restore({ prompt: 1 });
  expect([contents(thread.tree), stamp()]).toEqual([FILES, before]);
  await thread.sh('echo edited > dir/c.txt && echo new > dir/new.txt');
  shell(path, `rm -r dir && ln -s '${outside}' dir`);
  expect((await refusal(thread.land())).code).toBe('PATCH_CONFLICT');
  expect(contents(outside)).toEqual({ 'c.txt': 'theirs\n' });
});

test('an ignored file in the way of a restore stops it whole, with the remedy', async () => {
  const thread = await make(FILES).start();
  await thread.sh('echo 6 >> a.txt; rm b.txt; mkdir b.txt; echo only > b.txt/only.log');
  const before = contents(thread.tree);
  expect((await refusal(thread.restore({ prompt: 1 }))).message).toMatch(/b\.txt.*move those out of the way/);
  expect(contents(thread.tree)).toEqual(before);
});

test('undoing a restore gives a removed file its whole mode back', async () => {
  const { path, start } = make(FILES);
  const thread = await start({ tree: 'off' });
  await thread.sh('echo key > id && chmod 600 id');
  await thread.restore({ prompt: 1 });
  await thread.restore({ undo: true });
  expect(modeOf(path, 'id')).toBe(0o600);
});

test.each(['landing', 'an update'])("going back past %s never reverts the user's newer work", async (step) => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 6 >> a.txt');
  await thread.sh('echo new > new.txt');
  write(path, { 'b.txt': 'newer\n', 'mine.txt': 'mine\n' });
  await (step === 'landing' ? thread.land({ files: ['new.txt'] }).then(() => thread.drop()) : thread.update());
  expect(read(thread.tree, 'b.txt')).toBe('newer\n');
  const expected = { ...contents(path), 'a.txt': '1\n2\n3\n4\n5\n6\n' };

  await thread.restore({ prompt: 2 });
  expect(await thread.changes()).toEqual(['modified a.txt']);
  expect(await (await thread.fork({ prompt: 2 })).changes()).toEqual(['modified a.txt']);
  await thread.land();
  expect(contents(path)).toEqual(expected);
  await thread.restore({ prompt: 1 });
  expect((await refusal(thread.land())).code).toBe('NOTHING_TO_DO');
});

describe('the timeline', () => {
  test('lists every snapshot, and compares any two', async () => {
    const { backend, path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo 6 >> a.txt');
    await thread.sh('mv b.txt moved.txt');
    const { safety } = await thread.restore({ prompt: 1 });
    const { snapshots, notices } = await thread.call('thread/get');
    expect(snapshots.map(({ reason }: any) => reason)).toEqual(['start', 'prompt', 'runEnd', 'prompt', 'runEnd', 'safety']);
    expect(notices).toMatchObject([
      { action: 'undoRestore', text: expect.stringMatching(`${snapshots[0].id.slice(0, 8)}.*${safety.slice(0, 8)}`) },
    ]);
    const { files } = await thread.call('snapshot/diff', { from: snapshots[0].id.slice(0, 8), to: safety, hunks: true });
    expect(files).toMatchObject([
      { path: 'a.txt', hunks: expect.stringContaining('+6') },
      { status: 'renamed', oldPath: 'b.txt', path: 'moved.txt' },
    ]);
    expect(await backend.call('snapshot/read', { project: path, snapshot: safety, path: 'b.txt' })).toBeNull();
  });

  test('restores one file alone, and moves the base for that file only', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo 6 >> a.txt && echo more >> dir/c.txt');
    write(path, { 'a.txt': `0\n${FILES['a.txt']}`, 'b.txt': 'newer\n' });
    await thread.update();
    await thread.restore({ prompt: 1 }, { files: ['a.txt'] });
    expect(contents(thread.tree)).toEqual({ ...FILES, 'b.txt': 'newer\n', 'dir/c.txt': 'c\nmore\n' });
    expect(await thread.changes()).toEqual(['modified dir/c.txt']);
    await thread.land();
    expect(read(path, 'a.txt')).toBe(`0\n${FILES['a.txt']}`);
  });

  test('undo still works after later prompts and a restart, and keeps what it replaces', async () => {
    const { backend, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo first > x');
    await thread.restore({ prompt: 1 });
    await thread.sh('echo second > y');
    await backend.restart();
    const { safety } = await thread.restore({ undo: true });
    expect(contents(thread.tree)).toEqual({ ...FILES, x: 'first\n' });
    await thread.restore({ snapshot: safety });
    expect(contents(thread.tree)).toEqual({ ...FILES, y: 'second\n' });
  });

  test('refuses what it does not have, and what has changed since the preview', async () => {
    const thread = await make(FILES).start();
    await thread.sh('echo 6 >> a.txt');
    const preview = await thread.call('snapshot/restorePreview', { to: { prompt: 1 } });
    expect(preview.files).toMatchObject([{ path: 'a.txt', added: 0, removed: 1 }]);
    write(thread.tree, { 'late.txt': 'late\n' });
    const before = contents(thread.tree);
    const refusals: [string, object, object?][] = [
      ['STALE', { prompt: 1 }, { expect: preview.current }],
      ['NOT_FOUND', { prompt: 2 }],
      ['NOT_FOUND', { snapshot: 'nothing' }],
      ['NOTHING_TO_DO', { undo: true }],
      ['NOT_FOUND', { prompt: 1 }, { files: ['a.txt', 'typo.txt'] }],
      ['UNSAFE_PATH', { prompt: 1 }, { files: ['../a.txt'] }],
    ];
    for (const [code, to, more] of refusals) expect((await refusal(thread.restore(to, more))).code).toBe(code);
    expect(contents(thread.tree)).toEqual(before);
  });
});

describe('with trees off', () => {
  test('edits are in the checkout at once, and there is no changeset, branch or tree', async () => {
    const { path, start } = make(FILES);
    const before = gitState(path);
    const thread = await start({ tree: 'off' });
    expect(thread.summary.tree).toEqual({ kind: 'off', path, branch: null });
    expect((await thread.sh('echo new > new.txt')).changeset).toBeNull();
    expect((await refusal(thread.land())).code).toBe('NOTHING_TO_DO');
    expect((await thread.fork()).tree).toBe(path);
    await thread.call('thread/delete');
    expect([read(path, 'new.txt'), gitState(path), readdirSync(join(path, '.git')).includes('worktrees')]).toEqual([
      'new\n',
      before,
      false,
    ]);
  });

  test("restore names what another thread changed in the middle of this one's run", async () => {
    const { path, start } = make(FILES);
    const [thread, other] = [await start({ tree: 'off' }), await start({ tree: 'off', title: 'Other' })];
    const run = thread.sh('touch own; until [ -e ../go ]; do sleep 0.01; done');
    await eventually(() => read(path, 'own'));
    await other.sh('echo other >> b.txt');
    write(path, { '../go': '' });
    await run;
    await thread.fork({ now: true });
    expect((await thread.call('snapshot/restorePreview', { to: { prompt: 1 } })).others).toEqual([{ path: 'b.txt', by: 'Other' }]);
  });

  test("restore names the user's and other threads' changes, also under a later edit of its own", async () => {
    const { path, start } = make(FILES);
    const [thread, other] = [await start({ tree: 'off' }), await start({ tree: 'off', title: 'Other' })];
    const others = async (prompt: number) => (await thread.call('snapshot/restorePreview', { to: { prompt } })).others;
    await thread.sh('echo own > own.txt; echo own > gone.txt');
    await other.sh('echo other >> b.txt');
    shell(path, 'echo mine >> a.txt');
    await thread.sh('echo own >> a.txt; echo own >> b.txt');
    shell(path, 'echo mine > mine.txt; rm gone.txt');
    expect(await others(1)).toEqual([
      { path: 'a.txt', by: null },
      { path: 'b.txt', by: 'Other' },
      { path: 'mine.txt', by: null },
    ]);
    expect(await others(2)).toEqual([
      { path: 'gone.txt', by: null },
      { path: 'mine.txt', by: null },
    ]);

    await thread.restore({ prompt: 1 });
    await thread.sh('echo again >> a.txt');
    expect(await others(1)).toEqual([]);
  });
});
