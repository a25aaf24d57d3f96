import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import type { RunningBackend } from '../support/running-backend';
import { project, refusal, sharedBackend, shell, starterFor } from '../support/threads';
import { gitState, wholeState } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'src/c.txt': 'c\n' };
const IDENTITY = 'git config user.name Test; git config user.email test@example.invalid';
const REMAKE = (options: string) => `rm -rf .git; git init -q -b main ${options}; ${IDENTITY}; git add -A; git commit -qm first`;
/** Enough files for their ids to be taken from git's index, which must be newer than they are. */
const MANY = 'mkdir many; seq 520 | (cd many; split -l 1 -a 3); sleep 0.03; git add -A; git commit -qm many';

/** The main job, with an uncommitted edit carried in. */
async function worksIn(backend: RunningBackend, path: string) {
  write(path, { 'b.txt': 'mine\n' });
  const before = wholeState(path);
  const thread = await starterFor(backend, path)();
  expect([thread.summary.checkout, contents(thread.tree)]).toEqual([realpathSync(path), before.files]);
  await thread.sh('echo more >> a.txt && rm src/c.txt && echo new > new.txt && git add a.txt && git commit -qm agent');
  expect(await thread.changes()).toEqual(['modified a.txt', 'added new.txt', 'deleted src/c.txt']);
  await thread.restore({ prompt: 1 });
  expect(contents(thread.tree)).toEqual(before.files);
  await thread.restore({ undo: true });
  expect(wholeState(path)).toEqual(before);

  await thread.commit('work');
  expect(git(path, 'diff', '--name-only', 'HEAD', 'work', '--')).toBe('a.txt\nnew.txt\nsrc/c.txt');
  const committed = gitState(path);
  await thread.land();
  expect([contents(path), gitState(path)]).toEqual([contents(thread.tree), committed]);
  await thread.call('thread/delete');
  expect(git(path, 'branch', '--list', 'offshoot/*') + git(path, 'worktree', 'list')).not.toContain(thread.id);
}

describe('the main job works', () => {
  test.each([
    ['on a detached HEAD', 'git checkout -q --detach'],
    ['in a SHA-256 repository', `${REMAKE('--object-format=sha256')}; ${MANY}`],
    ['with index version 4', `${MANY}; git update-index --index-version 4`],
    ['with a split index', `${MANY}; git config core.splitIndex true; git update-index --split-index`],
    ['with feature.manyFiles', 'git config feature.manyFiles true; git status'],
    ['with no index', 'rm .git/index'],
    ['with core.fileMode off', 'git config core.fileMode false; chmod +x a.txt src/c.txt'],
    [
      'with core.symlinks off',
      'ln -s a.txt link; git add link; git commit -qm link; git config core.symlinks false; rm link; git checkout link',
    ],
    ['with core.ignoreCase', 'git config core.ignoreCase true; mv src/c.txt src/C.txt; cp src/C.txt src/c.txt'],
    ['with core.ignoreStat', 'git config core.ignoreStat true; git update-index --assume-unchanged a.txt src/c.txt'],
    ['with packed refs and a branch with slashes', 'git checkout -qb feature/ü/x; git gc -q'],
    ['with a tag named like its branch', 'git tag main; git tag work/x'],
    [
      'with a file monitor that reports nothing',
      `printf '#!/bin/sh\\nprintf "t\\\\0"' > ../mon; chmod +x ../mon; git config core.fsmonitor $PWD/../mon; git status; git status`,
    ],
    ['with extensions.worktreeConfig', 'git config extensions.worktreeConfig true; git config --worktree core.autocrlf input'],
    ['with its git folder elsewhere', REMAKE('--separate-git-dir=../elsewhere')],
    ['with core.worktree', 'git config core.worktree "$PWD"'],
    ['with a .git that is a link', 'mv .git ../real.git; ln -s ../real.git .git'],
    [
      'with safe.bareRepository and status hiding untracked files',
      'git config safe.bareRepository explicit; git config status.showUntrackedFiles no',
    ],
  ])('%s', async (_, setUp) => {
    const { backend, path } = make(FILES, { setUp });
    await worksIn(backend, path);
  });

  test.each([
    ['a linked worktree', 'git worktree add -q ../opened'],
    ["a bare repository's worktree", 'git clone -q --bare . ../bare; git -C ../bare worktree add -q ../opened main'],
    [
      'a worktree beside its .bare folder',
      'git clone -q --bare . ../.bare; echo "gitdir: ./.bare" > ../.git; git -C .. worktree add -q opened main',
    ],
    ['a submodule', 'git init -q ../outer; cd ../outer; git submodule -q add ../project inner; ln -s outer/inner ../opened'],
    ['a link to a path with spaces and quotes', `git clone -q . "../my 'ü' \\$project"; ln -s my* ../opened; cd ..; ln -sfn my* opened`],
    ['a shallow clone', 'git commit -qm second --allow-empty; git clone -q --depth 1 "file://$PWD" ../opened; rm -rf .git'],
    ['a clone that borrows its objects', `${MANY}; git clone -q --shared . ../opened; sleep 0.03; touch ../opened/.git/index`],
  ])('in %s, and only there', async (_, setUp) => {
    const { backend, path } = make(FILES, { setUp });
    const before = contents(path);
    shell(join(path, '../opened'), IDENTITY);
    await worksIn(backend, join(path, '../opened'));
    expect(contents(path)).toEqual(before);
  });

  test("with Offshoot's home on another file system", async () => {
    const home = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'os-'));
    onTestFinished(() => rmSync(home, { recursive: true, force: true }));
    const { backend, path } = project(FILES, { home, config: { threads: { spares: 0 } } });
    shell(path, `${MANY}; git gc -q`);
    await worksIn(backend, path);
  });
});

describe('with its refs in a reftable', () => {
  beforeEach(({ skip }) => skip(!shell(tmpdir(), 'git init -h 2>&1 || true').includes('ref-format'), 'reftables need git 2.45 or later'));
  const reftable = (setUp = 'true') => make(FILES, { setUp: `${REMAKE('--ref-format=reftable')}; ${setUp}` });

  test('the main job works', () => {
    const { backend, path } = reftable();
    return worksIn(backend, path);
  });

  test('a branch that is checked out is neither committed to nor deleted', async () => {
    const { path, start } = reftable();
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    await thread.commit('work');
    shell(path, `git worktree add -q ../other work; git checkout -q --ignore-other-worktrees offshoot/${thread.id}`);
    await thread.sh('echo again >> a.txt');
    expect((await refusal(thread.commit('work'))).message).toContain('checked out');
    await thread.drop();
    await thread.call('thread/delete');
    expect(git(path, 'log', '--format=%s')).toBe('first');
  });

  test('a reset over carried-in work is noticed', async () => {
    const thread = await reftable('echo mine >> a.txt').start();
    await thread.sh('echo agent > a.txt');
    expect(await thread.changes()).toEqual(['modified a.txt']);
    await thread.sh('git reset -q --hard; echo agent >> a.txt');
    expect(await thread.changes()).toEqual(['modified a.txt (undoes)']);
  });

  test.each(['cherry-pick', 'revert'])('nothing lands during a %s', async (operation) => {
    const { path, start } = reftable('for n in 1 2; do echo $n > b.txt; git commit -qam $n; done');
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    shell(path, `git ${operation} HEAD~ || true`);
    expect(await refusal(thread.land())).toMatchObject({ code: 'CHECKOUT_BUSY', message: expect.stringContaining(operation) });
    shell(path, `git ${operation} --abort`);
    await thread.land();
  });
});

describe("when ids are taken from git's index, a snapshot still holds the raw bytes", () => {
  const recheckout = 'git add -A; git commit -qm converted; rm odd.*; git checkout -q .';
  const rot13 = 'git config filter.rot.clean "tr a-mn-z n-za-m"; git config filter.rot.smudge "tr a-mn-z n-za-m"';

  test.each([
    ['under core.autocrlf', `git config core.autocrlf true; printf '1\\n2\\n' > odd.txt; ${recheckout}`],
    [
      'after core.autocrlf was turned off',
      `git config core.autocrlf true; printf '1\\n2\\n' > odd.txt; ${recheckout}; git config core.autocrlf false`,
    ],
    ['with ident', `echo 'odd.* ident' > .gitattributes; echo '$Id$' > odd.txt; ${recheckout}`],
    ['with a filter that keeps the length', `${rot13}; echo 'odd.* filter=rot' > .gitattributes; echo secret > odd.txt; ${recheckout}`],
    [
      'with a filter in .git/info/attributes',
      `${rot13}; echo 'odd.* filter=rot' > .git/info/attributes; echo secret > odd.txt; ${recheckout}`,
    ],
    [
      'with working-tree-encoding',
      `echo 'odd.* working-tree-encoding=UTF-16LE' > .gitattributes; printf 'a\\0\\n\\0' > odd.txt; ${recheckout}`,
    ],
    ['with Git LFS', `git lfs install --local; git lfs track 'odd.*'; echo content > odd.txt; ${recheckout}`],
    ['under assume-unchanged', 'echo old > odd.txt; git add odd.txt; git update-index --assume-unchanged odd.txt; echo new > odd.txt'],
    ['under skip-worktree', 'echo old > odd.txt; git add odd.txt; git update-index --skip-worktree odd.txt; echo new > odd.txt'],
    [
      'with a replaced object',
      'echo old > odd.txt; git add odd.txt; git replace $(git rev-parse :odd.txt) $(echo new | git hash-object -w --stdin)',
    ],
  ])('%s', async (_, setUp) => {
    const { backend, path, start } = make(FILES, { setUp: `${setUp}; ${MANY}` });
    const bytes = read(path, 'odd.txt');
    const thread = await start();
    const stored = await backend.call('snapshot/read', { project: path, snapshot: (await thread.snapshot()).id, path: 'odd.txt' });
    expect([atob(stored!.base64), read(thread.tree, 'odd.txt'), await thread.changes()]).toEqual([bytes, bytes, []]);
    await thread.sh('cat odd.txt odd.txt > twice && mv twice odd.txt');
    await thread.land();
    await thread.restore({ prompt: 1 });
    expect([read(path, 'odd.txt'), read(thread.tree, 'odd.txt')]).toEqual([bytes + bytes, bytes]);
  });
});

test.each([
  ['the global ignore file', (home: string) => `mkdir -p '${home}/.config/git'; echo '*.global' > '${home}/.config/git/ignore'`, 'global'],
  ['core.excludesFile', () => `echo '*.own' > ../ignore; git config core.excludesFile "$PWD/../ignore"`, 'own'],
  ['.git/info/exclude', () => `echo '*.info' > .git/info/exclude`, 'info'],
])('%s holds in the tree, also when it is written later', async (_, ignore, ending) => {
  const { backend, path, start } = make(FILES);
  const thread = await start();
  shell(path, `${ignore(backend.env.HOME!)}; echo x > mine.${ending}`);
  await thread.sh(`echo x > agent.${ending} && echo new > new.txt`);
  expect(await thread.changes()).toEqual(['added new.txt']);
  expect(contents((await start()).tree)).toEqual(FILES);
});

test.each([
  ['has no commit yet', 'git init -q -b main; git add a.txt'],
  ['becomes one after its first thread', ''],
])('a repository that %s gets a copy, and worktrees from its first commit on', async (_, setUp) => {
  const { path, start } = make(FILES, { plain: true, setUp });
  const thread = await start();
  expect([thread.summary.tree.kind, contents(thread.tree)]).toEqual(['copy', FILES]);
  await thread.sh('echo more >> a.txt');
  expect((await refusal(thread.commit('work'))).code).toBe('CANNOT_COMMIT');
  shell(path, REMAKE(''));
  expect((await start()).summary.tree.kind).toBe('worktree');
  await thread.update();
  await thread.commit('work');
  await thread.land();
  expect([read(path, 'a.txt'), git(path, 'show', 'work:a.txt')]).toEqual(['a\nmore\n', 'a\nmore']);
});
