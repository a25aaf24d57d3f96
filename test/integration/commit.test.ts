import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { git, write } from '../support/folders';
import { refusal, sharedBackend, shell, starterFor } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend();
const FILES = { 'a.txt': '1\n2\n3\n4\n5\n', 'b.txt': 'b\n', 'src/c.txt': 'c\n' };
const changed = (path: string, from = 'main', to = 'work') =>
  git(path, 'diff', '--name-status', '--no-renames', from, to).replaceAll('\t', ' ').split('\n');
const blob = (path: string, name: string) => shell(path, `git cat-file blob ${name}; echo .`).slice(0, -1);
const script = (file: string, body: string) => `printf '#!/bin/sh\\n%s\\n' '${body}' > ${file}; chmod +x ${file}`;

test("the commit holds the changeset alone, in the user's name, and the checkout and tree are untouched", async () => {
  const { path, start } = make(FILES, {
    setUp: `printf 'mine\\n2\\n3\\n4\\n5\\n' > a.txt; echo staged >> b.txt; git add b.txt; echo notes > notes`,
  });
  const thread = await start();
  await thread.sh(`echo 6 >> a.txt; rm -r src; echo run > src; chmod +x src; ln -s a.txt ':[odd] *'; git add -A; git commit -qm agent`);
  const [checkout, tree] = [wholeState(path), wholeState(thread.tree)];
  const { commit, remote } = await thread.commit('work', { message: '# Heading\n\n$(not run)' });
  expect(changed(path)).toEqual(['A :[odd] *', 'M a.txt', 'A src', 'D src/c.txt']);
  expect([blob(path, 'work:a.txt'), git(path, 'ls-tree', 'work', 'src').slice(0, 6), remote]).toEqual([
    `${FILES['a.txt']}6\n`,
    '100755',
    null,
  ]);
  expect(git(path, 'log', '-1', '--format=%H %P %an %B', 'work')).toBe(
    `${commit} ${git(path, 'rev-parse', 'main')} Test # Heading\n\n$(not run)`,
  );
  git(path, 'branch', '-D', 'work');
  expect([wholeState(path), wholeState(thread.tree)]).toEqual([checkout, tree]);
});

test('work that is on its branch is not lost work, for as long as the branch holds it', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 6 >> a.txt; git commit -qam agent');
  await thread.commit('work');
  shell(path, 'git update-ref refs/heads/work $(git commit-tree -p work -m later work^{tree})');
  expect(await thread.losses()).toEqual([]);
  git(path, 'branch', '-D', 'work');
  expect(await thread.losses()).toHaveLength(2);
});

test.each([
  ['lines that the user changed', 'echo mine > b.txt', 'echo agent > b.txt', 'b.txt'],
  ["the user's untracked file", 'echo mine > notes', 'echo agent >> notes', 'notes'],
  ['the deletion of an edited file', 'echo mine >> b.txt', 'rm b.txt', 'b.txt'],
  ['a reset of carried-in work', 'echo mine >> b.txt', 'git checkout b.txt', 'b.txt'],
  ['a submodule', 'git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib', 'echo agent >> lib/b.txt', 'lib/b.txt'],
  ['a nested repository', 'git init -q lib; echo x > lib/x', 'echo agent > lib/y', 'lib/y'],
])('a change to %s is refused and named, and the other files can go alone', async (_, setUp, agent, file) => {
  const { path, start } = make(FILES, { setUp });
  const thread = await start();
  await thread.sh(`${agent}; echo 6 >> a.txt`);
  expect(await refusal(thread.commit('work'))).toMatchObject({ code: 'CANNOT_COMMIT', paths: [file] });
  await thread.commit('work', { files: ['a.txt'] });
  expect(changed(path)).toEqual(['M a.txt']);
});

test.each([
  ['core.autocrlf', 'git config core.autocrlf true; rm *.txt; git checkout -q .'],
  [
    'text=auto',
    `echo '* text=auto' > .gitattributes; git add -A; git commit -qm eol; printf '1\\r\\n2\\r\\n3\\r\\n4\\r\\n5\\r\\n' > a.txt; printf 'b\\r\\n' > b.txt`,
  ],
])('under %s line endings are converted, also beside a carried-in edit', async (_, setUp) => {
  const { path, start } = make(FILES, { setUp });
  write(path, { 'a.txt': 'mine\r\n2\r\n3\r\n4\r\n5\r\n' });
  const thread = await start();
  await thread.sh(`for f in a.txt b.txt new.txt; do printf '6\\r\\n' >> $f; done`);
  await thread.commit('work');
  expect(['a.txt', 'b.txt', 'new.txt'].map((file) => blob(path, `work:${file}`))).toEqual([`${FILES['a.txt']}6\n`, 'b\n6\n', '6\n']);
});

test('files that a filter converts are edited and deleted like any other', async () => {
  const rot13 = 'for f in clean smudge; do git config filter.rot.$f "tr a-mn-z n-za-m"; done; echo "*.txt filter=rot" > .gitattributes';
  const { path, start } = make(FILES, { setUp: `${rot13}; git add --renormalize .; git add -A; git commit -qm rot` });
  const thread = await start();
  await thread.sh('echo abc >> b.txt; rm src/c.txt');
  await thread.commit('work');
  expect([changed(path), blob(path, 'work:b.txt')]).toEqual([['M b.txt', 'D src/c.txt'], 'o\nnop\n']);
});

test('Git LFS files are committed as pointers, and Push sends their content to the remote', async () => {
  const remote = 'git init -q --bare ../remote; git remote add origin "file://$PWD/../remote"';
  const { path, start } = make(FILES, {
    setUp: `git lfs install --local; git lfs track '*.bin'; echo old > old.bin; git add -A; git commit -qm lfs; ${remote}`,
  });
  const thread = await start();
  await thread.sh('echo more >> old.bin; echo new > src/new.bin');
  expect((await thread.commit('work')).remote).toBe('origin');
  for (const file of ['old.bin', 'src/new.bin']) expect(blob(path, `work:${file}`)).toMatch(/^version .*\noid sha256/);
  expect(git(path, 'cat-file', '--filters', 'work:old.bin')).toBe('old\nmore');

  const before = wholeState(path);
  expect(await thread.call('changeset/push', { branch: 'work' })).toEqual({ remote: 'origin', url: null });
  expect([git(join(path, '../remote'), 'rev-parse', 'work'), wholeState(path)]).toEqual([git(path, 'rev-parse', 'work'), before]);
  expect(readdirSync(join(path, '../remote/lfs/objects'), { recursive: true }).filter((name) => name.length > 64)).toHaveLength(3);
});

test('a push that cannot happen says why', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  const push = () => refusal(thread.call('changeset/push', { branch: 'main' }));
  expect((await push()).message).toContain('git remote add');
  git(path, 'remote', 'add', 'origin', '../nowhere');
  expect(await push()).toMatchObject({ code: 'GIT_FAILED', message: expect.stringContaining('nowhere') });
});

describe("the user's settings apply:", () => {
  test("hooks, from the checkout and never the agent's version", async () => {
    const hooks = `mkdir hooks; ${script('hooks/pre-commit', 'git diff --cached a.txt | grep FIXME >&2 && exit 1; true')}; ${script('hooks/commit-msg', 'echo Checked >> $1')}`;
    const { path, start } = make(FILES, { setUp: `${hooks}; git add -A; git commit -qm hooks; git config core.hooksPath hooks` });
    const thread = await start();
    await thread.sh(`echo FIXME >> a.txt; ${script('hooks/pre-commit', `touch ${path}/ran`)}`);
    expect(await refusal(thread.commit('work'))).toMatchObject({ code: 'GIT_FAILED', message: expect.stringContaining('+FIXME') });
    expect(git(path, 'branch', '--list', 'work')).toBe('');
    await thread.commit('work', { files: ['hooks'], message: 'Subject\n' });
    expect([git(path, 'log', '-1', '--format=%B', 'work'), existsSync(join(path, 'ran'))]).toEqual(['Subject\nChecked', false]);
  });

  test('signing, and a signer that fails leaves no branch', async () => {
    const signer = script('../signer', 'cat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED x\\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"');
    const { path, start } = make(FILES, { setUp: `${signer}; git config commit.gpgSign true; git config gpg.program false` });
    const thread = await start();
    await thread.sh('echo 6 >> a.txt');
    expect([(await refusal(thread.commit('work'))).code, git(path, 'branch', '--list', 'work')]).toEqual(['GIT_FAILED', '']);
    git(path, 'config', 'gpg.program', join(path, '../signer'));
    await thread.commit('work');
    expect(git(path, 'cat-file', 'commit', 'work')).toContain('gpgsig -----BEGIN');
  });

  test.each([
    ['includeIf', 'printf "[user]\\nemail = work@example.invalid" > ../work; git config "includeIf.gitdir:$PWD/.path" "$PWD/../work"'],
    ['config.worktree', 'git config extensions.worktreeConfig true; git config --worktree user.email work@example.invalid'],
  ])('an identity that %s gives the checkout', async (_, setUp) => {
    const { path, start } = make(FILES, { setUp });
    const thread = await start();
    await thread.sh('echo 6 >> a.txt');
    await thread.commit('work');
    expect(git(path, 'log', '-1', '--format=%ae %ce', 'work')).toBe('work@example.invalid work@example.invalid');
  });

  test("the asking client's environment", async () => {
    const { backend, path, start } = make(FILES);
    const thread = await start();
    await thread.sh('echo 6 >> a.txt');
    const client = await backend.connect({
      env: { ...backend.env, GIT_AUTHOR_NAME: 'Elsewhere', EDITOR: 'false', PAGER: 'less', GIT_SSH_COMMAND: 'false' },
    });
    onTestFinished(() => client.close());
    await client.call('changeset/commit', { thread: thread.id, branch: 'work', message: 'The work' });
    expect(git(path, 'log', '-1', '--format=%an', 'work')).toBe('Elsewhere');
  });
});

test('later commits go on top: chosen files add to the branch, and the whole changeset replaces it', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 6 >> a.txt; rm b.txt; echo new > new');
  await thread.commit('work', { files: ['b.txt'] });
  await thread.commit('work', { files: ['b.txt', 'new'] });
  expect(changed(path)).toEqual(['D b.txt', 'A new']);
  await thread.sh('rm new');
  await thread.commit('work');
  expect([changed(path), changed(path, 'work~'), git(path, 'rev-list', '--count', 'main..work')]).toEqual([
    ['M a.txt', 'D b.txt'],
    ['M a.txt', 'D new'],
    '3',
  ]);
  expect((await refusal(thread.commit('work'))).code).toBe('NOTHING_TO_DO');

  await thread.sh('echo 7 >> a.txt');
  git(path, 'checkout', '-q', 'work');
  expect((await refusal(thread.commit('work'))).message).toContain('checked out');
  git(path, 'commit', '-qm', 'mine', '--allow-empty');
  expect((await refusal(thread.commit('work'))).message).toContain('has moved');
});

test('a name that is taken or unfit, or an empty message, changes no branch', async () => {
  const { path, start } = make(FILES);
  const thread = await start();
  await thread.sh('echo 6 >> a.txt');
  const before = git(path, 'for-each-ref');
  for (const branch of ['', '-f', 'a b', 'a..b', 'HEAD', 'offshoot', `offshoot/${thread.id}`])
    expect((await refusal(thread.commit(branch))).code).toBe('BAD_REQUEST');
  expect((await refusal(thread.commit('work', { message: ' ' }))).code).toBe('BAD_REQUEST');
  expect((await refusal(thread.commit('main'))).code).toBe('CANNOT_COMMIT');
  expect((await refusal(thread.commit('main/below'))).message).toContain('refs/heads/main');
  expect(git(path, 'for-each-ref')).toBe(before);
});

test("a sub-folder's copy and an archived thread commit at the right paths", async () => {
  const { backend, path, start } = make(FILES);
  const [inner, archived] = [await starterFor(backend, join(path, 'src'))(), await start()];
  await inner.sh('echo more >> c.txt');
  await inner.commit('work');
  await archived.sh('echo 6 >> a.txt');
  await archived.call('thread/archive');
  await archived.commit('other');
  expect([changed(path), changed(path, 'main', 'other')]).toEqual([['M src/c.txt'], ['M a.txt']]);
});
