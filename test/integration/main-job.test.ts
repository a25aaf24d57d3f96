import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents, git, read, write } from '../support/folders';
import { project, refusal } from '../support/threads';

const FILES = { 'a.txt': 'one\ntwo\nthree\n', 'src/b.txt': 'b\n', 'src/gone.txt': 'gone\n', '.gitignore': '*.log\n' };

describe.each([
  { kind: 'worktree', plain: false },
  { kind: 'copy', plain: true },
])('in a $kind', ({ kind, plain }) => {
  test('a thread is prompted, restored, undone, forked, landed and deleted', async () => {
    const { backend, path, start } = project(FILES, { plain });
    write(path, { 'src/b.txt': 'b, edited\n', 'untracked.txt': 'mine\n', 'debug.log': 'ignored\n' });
    rmSync(join(path, 'src/gone.txt'));
    const before = contents(path);
    const { 'debug.log': _, ...unignored } = before;

    const thread = await start();
    expect(thread.summary.tree.kind).toBe(kind);
    expect(contents(thread.tree)).toEqual(unignored);
    if (!plain) expect(git(thread.tree, 'status', '--porcelain')).toBe(git(path, 'status', '--porcelain'));

    await thread.sh('echo four >> a.txt');
    const first = contents(thread.tree);
    const result = await thread.sh('mkdir -p new/deep && echo new > new/deep/c.txt && echo done');
    expect(result).toMatchObject({ prompt: 2, text: 'done\n', changeset: { outcome: 'kept' } });
    const second = contents(thread.tree);
    expect(await thread.changes()).toEqual(['modified a.txt', 'added new/deep/c.txt']);

    await thread.restore({ prompt: 2 });
    expect(contents(thread.tree)).toEqual(first);
    expect(existsSync(join(thread.tree, 'new'))).toBe(false);
    await backend.restart();
    await thread.restore({ undo: true });
    expect(contents(thread.tree)).toEqual(second);

    const fork = await thread.fork();
    expect(fork.summary).toMatchObject({ parent: thread.id, promptCount: 1, draft: expect.stringContaining('mkdir') });
    expect(contents(fork.tree)).toEqual(first);
    expect(contents(path)).toEqual(before);

    expect((await refusal(thread.call('thread/delete'))).code).toBe('WOULD_LOSE_WORK');
    await thread.land();
    expect(contents(path)).toEqual({ ...second, 'debug.log': 'ignored\n' });
    expect(await thread.changes()).toEqual([]);

    await thread.call('thread/delete');
    await fork.call('thread/delete');
    await backend.call('backend/settle', {});
    expect([thread.tree, fork.tree].map(existsSync)).toEqual([false, false]);
    if (!plain)
      expect([git(path, 'branch', '--format=%(refname:short)'), git(path, 'worktree', 'list').split('\n').length]).toEqual(['main', 1]);
    expect(backend.log).not.toMatch(/Could not|Uncaught|Unhandled/);
  });

  test('a landing onto an edited file is refused whole; after an update it lands, and can be undone', async () => {
    const { backend, path, start } = project(FILES, { plain });
    const thread = await start();
    await thread.sh("sed -i.bak 's/three/THREE/' a.txt && rm a.txt.bak && echo new > c.txt");
    write(path, { 'a.txt': 'ONE\ntwo\nthree\n' });
    const mine = contents(path);

    const refused = await refusal(thread.land());
    expect(refused).toMatchObject({
      code: 'PATCH_CONFLICT',
      conflicts: [{ path: 'a.txt', yours: expect.stringContaining('+ONE'), theirs: expect.stringContaining('+THREE') }],
    });
    expect(contents(path)).toEqual(mine);

    expect((await thread.call('changeset/update')).conflicts).toEqual([]);
    await thread.land();
    expect(read(path, 'a.txt')).toBe('ONE\ntwo\nTHREE\n');
    await backend.call('changeset/undo', { project: path });
    expect(contents(path)).toEqual(mine);
    expect(await thread.changes()).toEqual(['modified a.txt', 'added c.txt']);
  });

  test('a thread adopts the spare tree, brought up to the checkout', async () => {
    const { backend, path, start } = project(FILES, { plain, config: { limits: { spareFreeBytes: 1 } } });
    await start();
    await backend.call('backend/settle', {});
    expect((await backend.call('storage/report', {})).projects[0].spares).toMatchObject([{ ready: true }]);
    write(path, { 'a.txt': 'newer\n', 'src/c.txt': 'c\n' });
    rmSync(join(path, 'src/gone.txt'));
    if (!plain) git(path, 'commit', '-qm', 'second', 'a.txt');

    const thread = await start();
    expect(contents(thread.tree)).toEqual(contents(path));
    expect(await thread.changes()).toEqual([]);
    if (!plain) expect(git(thread.tree, 'status', '--porcelain')).toBe(git(path, 'status', '--porcelain'));
  });
});
