import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { refusal, sharedBackend, shell, starterFor } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend({ config: { threads: { sandbox: 'off' } } });
const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'src/c.txt': 'c\n' };
const DIVERGED =
  'git checkout -qb side; echo side > b.txt; git commit -qam side; git checkout -q main; echo main > b.txt; git commit -qam main';

test('staged, unstaged, deleted and untracked files come along, and the checkout is untouched', async () => {
  const ahead =
    'git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; git branch -qu origin/main; git commit -qm ahead --allow-empty';
  const edits =
    'echo s > b.txt; git stash -q; echo staged > a.txt; git add a.txt; echo unstaged >> a.txt; git rm -q b.txt; rm src/c.txt; echo u > u; echo i > i; git add -N i';
  const { path, start } = make(FILES, { setUp: `${ahead}; ${edits}` });
  const before = wholeState(path);
  const thread = await start();
  expect([contents(thread.tree), await thread.changes(), await thread.losses()]).toEqual([before.files, [], []]);
  expect(git(thread.tree, 'rev-parse', 'HEAD')).toBe(git(path, 'rev-parse', 'HEAD'));
  expect(git(path, 'worktree', 'list')).toMatch(new RegExp(`${thread.tree} .*offshoot/${thread.id}`));
  await thread.sh('echo more >> a.txt && git add -A && git commit -qm agent');
  await thread.drop();
  expect(wholeState(path)).toEqual(before);
});

test('automatic upstreams and failing hooks leave no trace', async () => {
  const hooks =
    'mkdir ../hooks; for h in post-checkout reference-transaction post-index-change; do printf "#!/bin/sh\\ntouch $PWD/ran; exit 1" > ../hooks/$h; done';
  const { path, start } = make(FILES, {
    setUp: `${hooks}; chmod +x ../hooks/*; cp ../hooks/* .git/hooks; git config core.hooksPath $PWD/../hooks; git config branch.autoSetupMerge always`,
  });
  const before = wholeState(path);
  const thread = await start();
  expect([git(path, 'for-each-ref', '--format=%(upstream)'), wholeState(path)]).toEqual(['', before]);
  await thread.call('thread/delete');
  expect([git(path, 'branch'), existsSync(join(path, '.git/worktrees')), wholeState(path)]).toEqual(['* main', false, before]);
});

test.each([
  ['a merge', 'git merge side', 'git merge --abort'],
  ['a rebase', 'git rebase side', 'git rebase --abort'],
  ['a cherry-pick', 'git cherry-pick side', 'git cherry-pick --abort'],
])('in the middle of %s a thread starts, but does not land or update', async (operation, begin, abort) => {
  const { path, start } = make(FILES, { setUp: `${DIVERGED}; ${begin} || true` });
  const before = wholeState(path);
  const thread = await start();
  expect([contents(thread.tree), git(thread.tree, 'ls-files', '--unmerged')]).toEqual([before.files, '']);
  await thread.sh('echo more >> a.txt');
  for (const act of [thread.land, thread.update])
    expect(await refusal(act())).toMatchObject({ code: 'CHECKOUT_BUSY', message: expect.stringContaining(operation) });
  expect(wholeState(path)).toEqual(before);
  shell(path, abort);
  await thread.land({ allow: ['BRANCH_CHANGED'] });
  expect(contents(path)).toEqual({ ...FILES, 'a.txt': 'a\nmore\n', 'b.txt': 'main\n' });
});

test('a branch named offshoot is refused with the cause, and nothing is left behind', async () => {
  const { backend, path, start } = make(FILES, { setUp: 'git branch offshoot' });
  const trees = readdirSync(join(backend.home, 'trees'));
  expect((await refusal(start())).message).toContain('git branch -m offshoot');
  expect([await backend.call('thread/list', { project: path }), readdirSync(join(backend.home, 'trees'))]).toEqual([[], trees]);
  expect(git(path, 'worktree', 'list').split('\n')).toHaveLength(1);
});

describe('with Git LFS', () => {
  const LFS =
    'git lfs install --local; git lfs track "*.bin"; echo content > big.bin; echo other > other.bin; git add -A; git commit -qm lfs';

  test.each([
    ['working', ''],
    ['failing', 'for f in process smudge clean; do git config filter.lfs.$f false; done'],
    ['missing', 'for f in process smudge clean; do git config filter.lfs.$f no-such-program; done'],
  ])("and a %s filter, the tree has the checkout's bytes, and content lands", async (_, breakIt) => {
    const { path, start } = make(FILES, { setUp: `${LFS}; ${breakIt}` });
    const thread = await start();
    expect(contents(thread.tree)).toEqual(contents(path));
    await thread.sh('echo more >> big.bin && rm other.bin');
    expect(await thread.changes()).toEqual(['modified big.bin', 'deleted other.bin']);
    await thread.land();
    expect([read(path, 'big.bin'), await thread.losses()]).toEqual(['content\nmore\n', []]);
    await thread.call('thread/delete');
  });

  test('a pointer that git left in the tree never lands over content', async () => {
    const { path, start } = make(FILES, { setUp: LFS });
    const thread = await start();
    await thread.sh('rm big.bin && GIT_LFS_SKIP_SMUDGE=1 git checkout big.bin && echo more >> a.txt');
    expect(read(thread.tree, 'big.bin')).toContain('oid sha256');
    expect(await thread.call('changeset/get')).toMatchObject({ files: [{ path: 'a.txt' }], skipped: [{ path: 'big.bin' }] });
    await thread.land();
    expect([read(path, 'big.bin'), await thread.losses()]).toEqual(['content\n', []]);
  });
});

test("a submodule's files come along with their edits, land, and do not keep a clean tree from going", async () => {
  const library = 'git init -q ../lib; (cd ../lib; echo lib > lib.txt; echo "*.tmp" > .gitignore; git add -A; git commit -qm lib)';
  const added = 'git submodule -q add ../lib lib; git submodule -q add ../lib unused; git commit -qm sub; git submodule -q deinit unused';
  const { path, start } = make(FILES, {
    setUp: `${library}; ${added}; echo mine >> lib/lib.txt; echo new > lib/new.txt; echo x > lib/x.tmp`,
  });
  const before = wholeState(join(path, 'lib'));
  const thread = await start();
  expect(readdirSync(join(thread.tree, 'lib'))).toEqual(['.gitignore', 'lib.txt', 'new.txt']);
  await thread.sh('git status && echo agent >> lib/lib.txt');
  expect(await thread.changes()).toEqual(['modified lib/lib.txt']);
  await thread.land();
  expect(wholeState(join(path, 'lib'))).toEqual({ ...before, files: { ...before.files, 'lib.txt': 'lib\nmine\nagent\n' } });
  await thread.call('thread/delete');
  expect(existsSync(thread.tree)).toBe(false);
});

test('checkout files that a run changed are reported, however it reached them', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  const up = '../'.repeat(thread.tree.split('/').length);
  const { changeset } = await thread.sh(
    `echo x >> '${path}/a.txt'; rm '${up}${path}/b.txt'; ln -s "$OFFSHOOT_REAL_TREE/src" link; echo x > link/new.txt; rm link`,
  );
  expect(changeset).toMatchObject({ outcome: 'dropped', changedOutside: ['a.txt', 'b.txt', 'src/new.txt'] });
  expect((await thread.sh('true')).changeset.changedOutside).toEqual([]);
});

test('so are the ignored files that it changed there, but for caches', async () => {
  const { start } = make({ ...FILES, '.gitignore': '.env*\n*.pyc\n' }, { setUp: 'echo a > .env; echo b > src/.env; echo c > .env.kept' });
  const thread = await start();
  const { changeset } = await thread.sh('cd "$OFFSHOOT_REAL_TREE"; echo more >> .env; rm src/.env; touch a.txt x.pyc');
  expect(changeset.changedOutside).toEqual(['.env', 'src/.env']);
});

test('doctor lists the staged changesets, and names a tree that it cannot read', async () => {
  const { backend, path, start } = make(FILES);
  const [good, bad] = [await start(), await start()];
  await good.sh('echo more >> a.txt');
  shell(bad.tree, 'echo damaged > "$(git rev-parse --git-path index)"');
  const { staged, problems } = await backend.call('backend/doctor', { project: path });
  expect(staged).toContainEqual(expect.objectContaining({ id: good.id, files: 1 }));
  expect(problems).toContainEqual(expect.objectContaining({ thread: bad.id, code: 'GIT_FAILED' }));
});

describe('a tree that was tampered with', () => {
  test.each([
    ['a removed worktree', false, 'rm -rf "$TREE"'],
    ['a removed copy', true, 'rm -rf "$TREE"'],
    ['a removed .git file', false, 'rm "$TREE/.git"'],
    ['a worktree that git pruned', false, 'git worktree unlock "$TREE"; mv "$TREE" "$TREE.x"; git worktree prune; mv "$TREE.x" "$TREE"'],
    ['a worktree and branch that git removed', false, 'git worktree remove -ff "$TREE"; git branch -D $(git branch --list "offshoot/*")'],
  ])('is noticed before any operation, and repaired: %s', async (_, plain, damage) => {
    const { path, start } = make(FILES, { plain });
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    shell(path, `TREE='${thread.tree}'; ${damage}`);
    expect((await thread.call('thread/summary')).state).toBe('treeMissing');
    for (const act of [
      thread.land,
      thread.drop,
      thread.update,
      thread.snapshot,
      () => thread.restore({ prompt: 1 }),
      () => thread.sh('true'),
    ]) {
      expect(await refusal(act())).toMatchObject({ code: 'TREE_MISSING', message: expect.stringContaining('offshoot repair') });
    }
    expect([contents(path), await thread.losses()]).toEqual([FILES, ['change a.txt']]);

    expect(await thread.call('tree/repair')).toMatchObject({ state: 'idle', tree: { path: thread.tree } });
    expect(await thread.changes()).toEqual(['modified a.txt']);
    if (!plain) expect(git(thread.tree, 'status', '--porcelain', '--branch')).toBe(`## offshoot/${thread.id}\n M a.txt`);
  });

  test.each([false, true])('and made again by an editor that saves a file does not land as deletions (plain: %s)', async (plain) => {
    const { start } = make(FILES, { plain });
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    shell(join(thread.tree, '..'), 'sleep 0.02; rm -rf project; mkdir project; echo saved > project/b.txt');
    expect((await refusal(thread.land())).code).toBe('TREE_MISSING');
    await thread.call('tree/repair');
    expect(contents(thread.tree)).toEqual({ ...FILES, 'a.txt': 'a\nmore\n', 'b.txt': 'saved\n' });
    rmSync(join(thread.tree, 'src/c.txt'));
    await thread.call('tree/repair');
    expect(await thread.changes()).toEqual(['modified a.txt', 'modified b.txt', 'deleted src/c.txt']);
  });

  test.each([
    ['cloned afresh', 'git clone -q . ../new; rm -rf .git; mv ../new/.git .', 'worktree'],
    ['removed', 'rm -rf .git', 'copy'],
  ])('still lands after the repository was %s', async (_, damage, kind) => {
    const { path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo more >> a.txt');
    shell(path, damage);
    expect((await thread.call('tree/repair')).tree).toMatchObject({ kind, path: thread.tree });
    await thread.land();
    expect(contents(path)).toEqual({ ...FILES, 'a.txt': 'a\nmore\n' });
    await thread.call('thread/delete');
  });

  test('is not rebuilt without a file that an update found it already had', async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    for (const root of [path, thread.tree]) write(root, { 'both.txt': 'same\n' });
    await thread.update();
    rmSync(thread.tree, { recursive: true });
    await thread.call('tree/repair');
    expect(await thread.changes()).toEqual([]);
  });

  test('keeps a repository that took the place of its .git file', async () => {
    const thread = await make(FILES).start();
    shell(thread.tree, 'rm .git && git init -q');
    expect((await refusal(thread.call('tree/repair'))).message).toContain('Move that folder');
    expect(await thread.losses()).toEqual(['commit .git']);
  });
});

test.each([false, true])('a project that was moved is followed, with its snapshots and history (plain: %s)', async (plain) => {
  const { backend, path, start } = make(FILES, { plain });
  const [thread, other] = [await start(), await start()];
  await thread.sh('echo landed >> a.txt');
  await thread.land();
  await thread.sh('echo staged >> b.txt');
  const moved = `${path} moved`;
  renameSync(path, moved);
  for (const act of [thread.land, thread.update]) expect((await refusal(act())).code).toBe('PROJECT_MISSING');
  if (!plain) expect((await refusal(thread.call('tree/repair', { project: make({ other: 'x' }).path }))).code).toBe('BAD_REQUEST');

  await thread.call('tree/repair', { project: moved });
  expect(await backend.call('thread/list', { project: moved })).toMatchObject([
    { id: thread.id, state: 'idle' },
    { id: other.id, state: 'idle' },
  ]);
  await thread.land();
  await backend.call('changeset/undo', { project: moved });
  await backend.call('changeset/undo', { project: moved });
  expect([contents(moved), existsSync(path)]).toEqual([FILES, false]);
  await thread.restore({ prompt: 1 });
  expect(contents(thread.tree)).toEqual(FILES);
  await starterFor(backend, moved)();
});
