import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readOwner } from '../../server/protocol/socket';
import { contents, git, read, repository, write } from '../support/folders';
import { promptBox, webviewWith } from '../support/webviews';
import type { Workbench } from '../support/workbench';
import { eventually, sharedWorkbench } from '../support/workbench-steps';

const FILES = { 'notes.txt': 'one\n', 'old.txt': 'old\n', 'mine.txt': 'committed\n', '.gitignore': 'secret.txt\n' };
const UNCOMMITTED = { 'mine.txt': 'uncommitted\n', 'untracked.txt': 'untracked\n', 'secret.txt': 'ignored\n' };
const FIRST = '!echo two >> notes.txt';
const SECOND = '!rm old.txt; echo fresh > new.txt';

let wb: Workbench;
sharedWorkbench((started) => (wb = started));

describe.each(['repository', 'plain folder'])('the main job in a %s', (kind) => {
  let project: string;
  let before: Record<string, string>;
  let thread: { id: string; title: string; tree: { kind: string; path: string } };
  const inTree = (path: string) => existsSync(join(thread.tree.path, path));
  const underSecondPrompt = (name: string) => wb.webview().getByRole('article', { name: 'Prompt 2' }).getByRole('button', { name });

  test('New Thread makes a tree that holds the uncommitted work', async () => {
    project = join(wb.root, kind);
    // OFFSHOOT_TEST_PROJECT names a large project to run the same steps on a copy of.
    if (process.env.OFFSHOOT_TEST_PROJECT) cpSync(process.env.OFFSHOOT_TEST_PROJECT, project, { recursive: true, verbatimSymlinks: true });
    rmSync(join(project, '.git'), { recursive: true, force: true });
    (kind === 'repository' ? repository : write)(project, FILES);
    write(project, UNCOMMITTED);
    before = contents(project);

    if (kind === 'repository') {
      await wb.open(project);
      await wb.sideBar.getByRole('button', { name: 'New Thread', exact: true }).last().click();
    } else {
      // Each root of a multi-root workspace is a project of its own.
      write(wb.root, { 'both.code-workspace': JSON.stringify({ folders: [{ path: 'repository' }, { path: kind }] }) });
      await wb.open(join(wb.root, 'both.code-workspace'));
      await wb.row('repository').waitFor();
      await wb.palette('Offshoot: New Thread');
      await wb.pick(kind);
    }
    await wb.statusItem('tree').getByText('own tree, not your checkout').waitFor();
    [thread] = await wb.cli(project, 'list');
    expect(thread.tree.kind).toBe(kind === 'repository' ? 'worktree' : 'copy');
    expect(read(thread.tree.path, 'mine.txt')).toBe('uncommitted\n');
    expect(inTree('secret.txt')).toBe(false);
  });

  test('each prompt ends in a review, and leaves the checkout alone', async () => {
    await wb.prompt(FIRST);
    await wb.diffLine('two').waitFor();
    await wb.prompt(SECOND);
    await wb.diffLine('fresh').waitFor();
    await wb.row('new.txt').waitFor();
    [thread] = await wb.cli(project, 'list');
    expect(contents(project)).toEqual(before);
  });

  test('restore shows what will change, and undo takes it back', async () => {
    await underSecondPrompt('Restore Files to Here').click();
    expect(await wb.modal('Restore')).toMatch(/D\s+new\.txt[^]*A\s+old\.txt/);
    await eventually(() => [inTree('old.txt'), inTree('new.txt')]).toEqual([true, false]);
    await wb.palette('Offshoot: Undo Last Restore');
    await wb.modal('Restore');
    await eventually(() => [inTree('old.txt'), inTree('new.txt')]).toEqual([false, true]);
  });

  test('a fork shows under its parent, and is deleted only after its work is named', async () => {
    await (kind === 'repository' ? underSecondPrompt('Fork from Here').click() : wb.palette('Offshoot: /fork'));
    const row = wb.sideBar.getByRole('treeitem').filter({ hasText: `forked from ${thread.title}` });
    expect(await row.getAttribute('aria-level')).toBe('3');
    const forkTab = await webviewWith(wb, '.meta :text("forked from")'); // it opens in the active group, which may be the review's
    await eventually(() => promptBox(forkTab).inputValue()).toBe(SECOND);
    const fork = (await wb.cli(project, 'list')).find(({ parent }: any) => parent === thread.id);
    expect([read(fork.tree.path, 'notes.txt'), read(fork.tree.path, 'old.txt')]).toEqual(['one\ntwo\n', 'old\n']);

    await wb.inlineAction(row, 'Delete Thread');
    expect(await wb.modal('Delete Anyway')).toMatch(/would be lost:\s+notes\.txt/);
    await row.waitFor({ state: 'detached' });
    expect(existsSync(fork.tree.path)).toBe(false);
  });

  if (kind === 'repository') {
    test('a window reload and a killed backend lose nothing', async () => {
      await wb.reload();
      await wb.row(thread.title).click();
      await underSecondPrompt('Fork from Here').waitFor();
      const { pid } = readOwner(wb.home)!.owner!;
      process.kill(pid, 'SIGKILL');
      await eventually(() => readOwner(wb.home)?.owner?.pid ?? pid).not.toBe(pid);
      await wb.cli(project, 'ask', '--thread', thread.id, '!true');
      await wb.webview().getByRole('article', { name: 'Prompt 3' }).waitFor();
    });
  }

  test('Land writes exactly the changeset', async () => {
    expect(contents(project)).toEqual(before);
    await wb.inlineAction(wb.row(thread.title), 'Review Changes');
    await wb.editorAction(/^Land$/);
    await wb.toast('Landed 3 files').waitFor();
    await wb.tab(/^Review /).waitFor({ state: 'detached' });
    expect(contents(project)).toEqual({ ...before, 'notes.txt': 'one\ntwo\n', 'new.txt': 'fresh\n', 'old.txt': undefined });
    if (kind === 'repository') expect(git(project, 'diff', '--cached', '--name-only')).toBe('');
  });

  test('a landed thread is deleted with nothing to lose, and History outlives it', async () => {
    await wb.inlineAction(wb.row(thread.title), 'Delete Thread');
    expect(await wb.modal('Delete')).toContain('No work would be lost');
    await wb.statusItem('tree').waitFor({ state: 'detached' });
    await eventually(() => wb.sideBar.getByRole('treeitem', { name: 'History' }).count()).toBe(kind === 'repository' ? 1 : 2);
    expect(existsSync(thread.tree.path)).toBe(false);
    if (kind === 'repository') expect(git(project, 'branch', '--list', 'offshoot/*')).toBe('');
  });
});
