import { execFile } from 'node:child_process';
import { existsSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { testBackend } from '../support/backend';
import { contents, git, read, repository, write } from '../support/folders';
import { project, refusal, sharedBackend, shell, starterFor, startWithoutRootsRights } from '../support/threads';
import { gitState, wholeState } from '../support/untouched';

const make = sharedBackend({ config: { limits: { untrackedFileBytes: 100_000 } } });
const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': '*.log\n' };
const paths = (items: { path: string }[]) => items.map(({ path }) => path);

describe('what git will not add', () => {
  test('a FIFO is named, and a nested repository with no commit is plain files', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh('mkfifo pipe && git init -q inner && echo in > inner/in.txt && echo more >> a.txt');
    expect((await thread.snapshot()).skipped).toEqual([{ path: 'pipe', why: 'it is not a regular file' }]);
    expect(await thread.changes()).toEqual(['modified a.txt', 'added inner/in.txt']);
    await thread.land();
    expect(readdirSync(join(path, 'inner'))).toEqual(['in.txt']);
    await thread.restore({ prompt: 1 });
    expect([statSync(join(thread.tree, 'pipe')).isFIFO(), existsSync(join(thread.tree, 'inner/.git/HEAD'))]).toEqual([true, true]);
  });

  test('what cannot be read is named, never lands as deleted, and keeps the thread from being deleted', async () => {
    const { backend, path, start } = project(FILES, { config: { threads: { spares: 0, sandbox: 'off' } } });
    startWithoutRootsRights(backend);
    const thread = await start();
    await thread.sh('echo new > new.txt && echo secret >> a.txt && chmod 000 a.txt src');
    expect(paths((await thread.snapshot()).skipped)).toEqual(['a.txt', 'src']);
    expect(await thread.changes()).toEqual(['added new.txt']);
    await thread.land();
    expect(contents(path)).toEqual({ ...FILES, 'new.txt': 'new\n' });
    expect(await thread.losses()).toEqual(['unsnapshotted a.txt', 'unreadable src']);

    shell(thread.tree, 'chmod 000 .');
    const stored = (await thread.call('thread/get')).snapshots;
    expect((await refusal(thread.snapshot())).message).toContain('cannot be read');
    expect((await refusal(thread.call('thread/delete'))).code).toBe('WOULD_LOSE_WORK');
    shell(path, `chmod 755 '${thread.tree}' && cd '${thread.tree}' && chmod 755 src && chmod 644 a.txt`);
    expect((await thread.call('thread/get')).snapshots).toEqual(stored);
    expect(await thread.changes()).toEqual(['modified a.txt']);
  });
});

test('the repositories in a plain folder are ordinary files, under their own ignore rules', async () => {
  const { path, start } = make({ 'top.txt': 'top\n' }, { plain: true });
  const [one, two] = [
    repository(join(path, 'one'), { 'a.txt': 'a\n', '.gitignore': '*.log\n' }),
    repository(join(path, 'two'), { 'b.txt': 'b\n' }),
  ];
  write(path, { 'one/x.log': 'x', 'two/x.log': 'x', 'two/mine.tmp': 'x', 'two/.git/info/exclude': '*.tmp\n' });
  const before = [one, two].map(gitState);
  const thread = await start();
  expect(Object.keys(contents(thread.tree))).toEqual(['one/.gitignore', 'one/a.txt', 'top.txt', 'two/b.txt', 'two/x.log']);
  expect(existsSync(join(thread.tree, 'one/.git'))).toBe(false);
  await thread.sh('echo more >> one/a.txt && echo y > one/y.log && echo y > two/y.tmp && rm two/b.txt two/x.log');
  expect(await thread.changes()).toEqual(['modified one/a.txt', 'deleted two/b.txt', 'deleted two/x.log']);
  await thread.land();
  expect([read(one, 'a.txt'), readdirSync(two)]).toEqual(['a\nmore\n', ['.git', 'mine.tmp']]);
  expect([one, two].map(gitState)).toEqual(before);
});

test('a huge untracked file that keeps changing is named, and left alone by restore and land', async () => {
  const { path, start } = make(FILES, { setUp: 'head -c 200000 /dev/zero > mine.bin' });
  const thread = await start();
  await thread.sh('head -c 200000 /dev/zero > huge.bin && echo 1 >> a.txt');
  await thread.sh('echo 2 >> huge.bin && echo 2 >> a.txt');
  expect((await thread.snapshot()).skipped).toEqual([{ path: 'huge.bin', why: expect.stringContaining('limits.untrackedFileBytes') }]);
  await thread.restore({ prompt: 1 });
  await thread.restore({ undo: true });
  await thread.land();
  expect([statSync(join(thread.tree, 'huge.bin')).size, statSync(join(path, 'mine.bin')).size]).toEqual([200_002, 200_000]);
  expect(existsSync(join(path, 'huge.bin'))).toBe(false);
  expect(await thread.losses()).toEqual(['unsnapshotted huge.bin']);
});

test.each([false, true])('a home folder is refused before anything is copied (with a stray .git: %s)', async (stray) => {
  const { backend } = make({}, { plain: true });
  const home = backend.env.HOME!;
  if (stray) repository(home, { '.profile': 'x' });
  const trees = () => (existsSync(join(backend.home, 'trees')) ? readdirSync(join(backend.home, 'trees')) : []);
  const before = trees();
  expect(await refusal(starterFor(backend, home)())).toMatchObject({
    code: 'FILES_REQUIRED',
    message: expect.stringContaining('home folder'),
  });
  expect(trees()).toEqual(before);
  shell(home, 'rm -rf .git .profile');
});

test('20,000 files that appear at once, while the backend is busy, are captured exactly', async () => {
  const { backend, path, start } = project(FILES, { config: { threads: { spares: 0 } } });
  const thread = await start({ tree: 'off' });
  const name = 'a-name-long-enough-for-the-list-of-paths-to-overflow-any-command-line-'.repeat(2);
  const flood = `for d in $(seq 20); do mkdir d$d; (cd d$d; seq -f '${name}%g' 1000 | xargs touch; echo $d > ${name}1); done`;
  let flooding = true;
  const done = promisify(execFile)('sh', ['-ec', flood], { cwd: path }).finally(() => (flooding = false));
  while (flooding) await thread.snapshot();
  await done;
  expect(await thread.snapshot()).toEqual({ id: shell(path, 'git add -A && git write-tree'), skipped: [] });
  expect(backend.log).not.toMatch(/Could not/);
});

describe("beside the user's own git", () => {
  test('a stale index.lock stops nothing, and stays', async () => {
    const { path, start } = make(FILES, { setUp: 'echo held > .git/index.lock' });
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    await thread.commit('work');
    await thread.land();
    await thread.call('thread/delete');
    expect([read(path, 'a.txt'), read(path, '.git/index.lock')]).toEqual(['a\nmore\n', 'held\n']);
  });

  test('two windows work while the user commits, and nobody is blocked', async () => {
    const { backend, path } = make(FILES);
    const commits = 'for n in $(seq 25); do echo $n > mine.txt; git add mine.txt; git commit -qm $n; git status -s; done';
    const work = async (name: string) => {
      const window = await backend.connect({ answers: 'all' });
      const { id: thread } = await window.call('thread/new', { project: path, choice: { agent: 'shell' } });
      for (const round of [1, 2, 3]) {
        await window.call('run/ask', { thread, text: `echo ${round} >> ${name}` });
        await window.call('changeset/land', { thread });
      }
      window.close();
    };
    await Promise.all([promisify(execFile)('sh', ['-ec', commits], { cwd: path }), work('one'), work('two')]);
    expect([read(path, 'one'), read(path, 'two'), git(path, 'rev-list', '--count', 'HEAD')]).toEqual(['1\n2\n3\n', '1\n2\n3\n', '26']);
  });

  test('a repository named by inherited GIT_DIR, GIT_WORK_TREE and GIT_INDEX_FILE is untouched, also by the agent', async () => {
    const backend = testBackend({ config: { threads: { spares: 0, sandbox: 'off' } } });
    const [other, path] = [repository(join(backend.root, 'other'), { 'o.txt': 'o\n' }), repository(join(backend.root, 'project'), FILES)];
    Object.assign(backend.env, { GIT_DIR: join(other, '.git'), GIT_WORK_TREE: other, GIT_INDEX_FILE: join(other, '.git/index') });
    const everything = () => [contents(other), contents(join(other, '.git'))];
    const before = everything();
    const thread = await starterFor(backend, path)();
    await thread.sh('echo more >> a.txt && git commit -qam agent');
    await thread.commit('work');
    await thread.land();
    await thread.call('thread/delete');
    expect([read(path, 'a.txt'), git(path, 'show', 'work:a.txt')]).toEqual(['a\nmore\n', 'a\nmore']);
    expect(everything()).toEqual(before);
  });

  test('a failing signer, no identity, an external diff, forced colour and another locale make no difference', async () => {
    const env = { LC_ALL: 'de_DE.UTF-8', LANGUAGE: 'de', GIT_EXTERNAL_DIFF: 'false', GIT_PAGER: 'false' };
    const { backend, path, start } = project({ ...FILES, 'ü.txt': '1\n2\n3\n' }, { env, config: { threads: { spares: 0 } } });
    const settings = [
      'commit.gpgSign true',
      'gpg.program false',
      'diff.external false',
      'color.ui always',
      'diff.noprefix true',
      'merge.conflictStyle diff3',
      'log.showSignature true',
      'user.useConfigOnly true',
    ];
    shell(path, `git config --remove-section user; ${settings.map((setting) => `git config ${setting}`).join(';')}`);
    writeFileSync(join(backend.env.HOME!, '.gitconfig'), read(path, '.git/config').replace(/\[core\][^[]*/, ''));
    const thread = await start();
    await thread.sh('echo 4 >> ü.txt && git -c user.name=A -c user.email=a@example.invalid commit --no-gpg-sign -qam agent');
    expect(await thread.losses()).toEqual(['change ü.txt', expect.stringMatching(/^commit [0-9a-f]{40}$/)]);
    write(path, { 'ü.txt': '0\n1\n2\n3\n' });
    await thread.update();
    expect((await thread.call('changeset/get', { hunks: true })).files).toMatchObject([
      { path: 'ü.txt', added: 1, removed: 0, hunks: '@@ -2,3 +2,4 @@\n 1\n 2\n 3\n+4\n' },
    ]);
    await thread.land();
    expect([read(path, 'ü.txt'), await thread.losses()]).toEqual(['0\n1\n2\n3\n4\n', []]);
  });
});

test.each(['loose', 'packed'])('snapshots outlive a rewrite of history and gc, with %s objects', async (kind) => {
  const many = Object.fromEntries(Array.from({ length: 520 }, (_, n) => [`many/${n}.txt`, `${n}\n`]));
  const { backend, path, start } = make(
    { ...FILES, ...many },
    { setUp: `sleep 0.05; touch .git/index; ${kind === 'packed' ? 'git gc -q' : ''}` },
  );
  const thread = await start();
  const first = contents(thread.tree);
  await thread.sh('rm -r many && echo more >> a.txt');
  await thread.call('thread/archive');
  shell(
    path,
    `git checkout -q --orphan new && git rm -qrf . && git commit -q --allow-empty -m new && git branch -qD main offshoot/${thread.id}`,
  );
  shell(path, 'git reflog expire --expire=now --all && git gc -q --prune=now');
  await (await start()).call('thread/delete');
  await backend.call('backend/settle', {});
  await thread.restore({ prompt: 1 });
  expect(contents(thread.tree)).toEqual(first);
  await thread.restore({ undo: true });
  expect(contents(thread.tree)).toEqual({ ...FILES, 'a.txt': 'a\nmore\n' });
});

describe.each([
  ['a sparse', 'git clone -q --sparse "file://$PWD" ../clone && git -C ../clone sparse-checkout set --cone in'],
  ['a sparse-index', 'git clone -q --sparse "file://$PWD" ../clone && git -C ../clone sparse-checkout set --cone --sparse-index in'],
  ['a partial, sparse', 'git clone -q --sparse --filter=blob:none "file://$PWD" ../clone && git -C ../clone sparse-checkout set --cone in'],
])('%s clone', (_, clone) => {
  test('gives the tree its cone, needs no remote, and lands no absent path as deleted', async () => {
    const made = make(
      { 'top.txt': 'top\n', 'in/a.txt': 'a\n', 'out/b.txt': 'b\n' },
      { setUp: `git config uploadpack.allowFilter true; ${clone}` },
    );
    const path = join(made.path, '../clone');
    renameSync(made.path, `${made.path}-gone`);
    shell(path, 'git config user.name Test && git config user.email test@example.invalid');
    const before = wholeState(path);
    const thread = await starterFor(made.backend, path)();
    expect(contents(thread.tree)).toEqual(before.files);
    expect([git(thread.tree, 'status', '--porcelain'), git(thread.tree, 'sparse-checkout', 'list')]).toEqual(['', 'in']);
    await thread.sh('echo more >> in/a.txt && git commit -qam agent');
    expect(await thread.changes()).toEqual(['modified in/a.txt']);
    expect(wholeState(path)).toEqual(before);
    await thread.commit('work');
    expect(git(path, 'diff', '--name-only', '--no-renames', 'main', 'work')).toBe('in/a.txt');

    shell(path, 'echo newer >> top.txt && git commit -qam newer');
    await thread.update();
    shell(thread.tree, 'git sparse-checkout set --cone');
    expect(await thread.changes()).toEqual([]);
    shell(thread.tree, clone.includes('filter') ? 'git sparse-checkout set --cone in' : 'git sparse-checkout disable');
    await thread.land();
    expect(git(path, 'status', '--porcelain')).toBe('M in/a.txt');
  });
});

describe.each([
  ['force-added past an ignore rule', 'git add -f kept.log && git commit -qm forced', 'kept.log'],
  ['force-added but not committed', 'git add -f kept.log', 'kept.log'],
  ['marked assume-unchanged', 'git update-index --assume-unchanged a.txt', 'a.txt'],
  ['marked skip-worktree', 'git update-index --skip-worktree a.txt', 'a.txt'],
])('a file %s', (_, mark, file) => {
  test.each(['whole', 'in a sub-folder'])('is carried in, captured, checked for conflicts and counted by Delete (%s)', async (where) => {
    const made = make(where === 'whole' ? FILES : { 'sub/a.txt': 'a\n', '.gitignore': '*.log\n' });
    const path = join(made.path, where === 'whole' ? '' : 'sub');
    shell(path, `echo log > kept.log && ${mark} && echo mine > ${file}`);
    const thread = await starterFor(made.backend, path)();
    expect(read(thread.tree, file)).toBe('mine\n');
    await thread.sh(`echo agent >> ${file}`);
    expect([await thread.changes(), await thread.losses()]).toEqual([[`modified ${file}`], [`change ${file}`]]);
    write(path, { [file]: 'newer\n' });
    expect(paths((await refusal(thread.land())).conflicts)).toEqual([file]);
    await thread.sh(`rm ${file}`);
    expect(await thread.changes()).toEqual([expect.stringContaining(`deleted ${file}`)]);
    await thread.restore({ prompt: 1 });
    expect(read(thread.tree, file)).toBe('mine\n');
  });
});

test('an edit that keeps size and mtime is captured, and so is each of 100 quick rewrites', async () => {
  const { backend, path, start } = make(FILES);
  const thread = await start();
  const captured = async () =>
    atob((await backend.call('snapshot/read', { project: path, snapshot: (await thread.snapshot()).id, path: 'a.txt' }))!.base64);
  shell(thread.tree, 'touch -t 202001010000 a.txt && sleep 0.05');
  await captured();
  shell(thread.tree, 'echo z > a.txt && touch -t 202001010000 a.txt && sleep 0.05');
  expect(await captured()).toBe('z\n');
  for (let round = 100; round < 200; round++) {
    write(thread.tree, { 'a.txt': `${round}` });
    expect(await captured()).toBe(`${round}`);
  }
});
