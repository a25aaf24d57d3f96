import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, git, read } from '../support/folders';
import { eventually } from '../support/project-steps';
import { project, refusal, sharedBackend, shell, startWithoutRootsRights } from '../support/threads';
import { wholeState } from '../support/untouched';

const make = sharedBackend({ config: { threads: { sandbox: 'off' } } });
const FILES = { 'a.txt': 'a\n', '.gitignore': '.env\nnode_modules/\n', '.worktreeinclude': '.env\n' };
const COMMIT = expect.stringMatching(/^commit [0-9a-f]{40}$/);

async function withCopiedEnv() {
  const made = make(FILES, { setUp: 'echo secret > .env' });
  await made.backend.call('project/trust', { project: made.path });
  const thread = await made.start();
  await thread.call('tree/awaitSetup');
  return { ...made, thread };
}

describe('Delete', () => {
  test.each([
    ['an untracked file', 'echo new > new', 'unsnapshotted new'],
    ['a commit on a detached HEAD', 'git checkout -q --detach; echo x > x; git add x; git commit -qm x; rm x', COMMIT],
    ['a commit whose change was taken out of the files', 'echo x > a.txt; git commit -qam x; git checkout -q HEAD~ a.txt', COMMIT],
    ['an edited .env', 'echo edited >> .env', 'ignored .env'],
    ['an executable bit', 'chmod +x a.txt', 'change a.txt'],
    ['a repository made in the tree', 'git init -q inner', 'commit inner/.git'],
    ['a status that cannot be read', 'echo damaged > "$(git rev-parse --git-path index)"', expect.stringMatching(/^unreadable /)],
  ])('is refused for only %s, which it names', async (_, work, loss) => {
    const { path, thread } = await withCopiedEnv();
    const before = wholeState(path);
    shell(thread.tree, work);
    expect(await thread.losses()).toEqual([loss]);
    const { code, token } = await refusal(thread.call('thread/delete'));
    expect([code, existsSync(thread.tree)]).toEqual(['WOULD_LOSE_WORK', true]);
    await thread.call('thread/delete', { confirm: token });
    expect([existsSync(thread.tree), git(path, 'branch'), wholeState(path)]).toEqual([false, '* main', before]);
  });

  test('does not count caches, unchanged copies, or commits that another branch reaches', async () => {
    const { path, thread } = await withCopiedEnv();
    await thread.sh('mkdir node_modules; echo x > node_modules/x; git commit -qm kept --allow-empty; git branch kept');
    shell(path, 'echo newer > .env');
    await thread.call('thread/delete');
    expect(git(path, 'log', '-1', '--format=%s', 'kept')).toBe('kept');
  });

  test('removes a link to a folder outside, and not its target', async () => {
    const { backend, path, start } = make(FILES, { setUp: 'mkdir ../outside; echo kept > ../outside/x; ln -s "$PWD/../outside" link' });
    const thread = await start();
    await thread.sh('mkdir node_modules; ln -s "$OFFSHOOT_REAL_TREE/../outside" node_modules/linked');
    await thread.call('thread/delete');
    await backend.call('backend/settle', {});
    expect([existsSync(thread.tree), contents(join(path, '../outside'))]).toEqual([false, { x: 'kept\n' }]);
  });

  test("ends the thread's processes first, but not when it is refused", async () => {
    const { path, start } = make(FILES);
    const thread = await start();
    const run = thread.call('run/ask', { text: 'echo new > new; sleep 600 & echo $! > "$OFFSHOOT_REAL_TREE/../pid"; wait' });
    const pid = await eventually(() => /^\d+(?=\n)/.exec(read(path, '../pid'))![0]);
    const isRunning = () => /^[^Z]/.test(execFileSync('sh', ['-c', `ps -o stat= -p ${pid} || true`], { encoding: 'utf8' }));
    const { token } = await refusal(thread.call('thread/delete'));
    expect(isRunning()).toBe(true);
    await thread.call('thread/delete', { confirm: token });
    expect([(await run).stopReason, isRunning()]).toEqual(['cancelled', false]);
  });

  test('lists a tree that cannot be removed until a retry succeeds, also after a restart', async () => {
    const { backend, path, start } = project(FILES, { config: { threads: { spares: 0 } } });
    startWithoutRootsRights(backend);
    const thread = await start();
    shell(path, 'chmod 555 .git/worktrees');
    await thread.call('thread/delete');
    const stuck = async () => (await backend.call('storage/report', {})).stuck;
    expect(await stuck()).toMatchObject([{ path: join(thread.tree, '..') }]);
    await backend.stop();
    startWithoutRootsRights(backend);
    expect([await backend.call('storage/emptyTrash', {}), await stuck()]).toMatchObject([[{}], [{}]]);
    shell(path, 'chmod 755 .git/worktrees');
    expect([await backend.call('storage/emptyTrash', {}), existsSync(thread.tree), git(path, 'branch')]).toEqual([[], false, '* main']);
  });

  test.each(['fork', 'parent'])('of the %s leaves the other able to restore to every prompt', async (which) => {
    const { backend, start } = make(FILES);
    const parent = await start();
    const states = [contents(parent.tree)];
    for (const command of ['echo one > one', 'rm one; echo two > two']) {
      await parent.sh(command);
      states.push(contents(parent.tree));
    }
    const fork = await parent.fork({ now: true });
    const [gone, other] = which === 'fork' ? [fork, parent] : [parent, fork];
    await other.sh('rm two');
    await gone.call('thread/delete', { confirm: (await gone.call('thread/deletePreview')).token });
    await backend.call('backend/settle', {});
    for (const [row, state] of states.entries()) {
      await other.restore({ prompt: row + 1 });
      expect(contents(other.tree)).toEqual(state);
    }
  });
});
