import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { git, read, repository, write } from '../support/folders';
import { startModelServer } from '../support/model-server';
import { closeEditors } from '../support/webviews';
import type { Workbench } from '../support/workbench';
import { eventually, sharedWorkbench } from '../support/workbench-steps';

const poem = (first: string, last: string) => `${first}\nb\nc\nd\ne\nf\n${last}\n`;

let wb: Workbench;
let project: string;
let model: Awaited<ReturnType<typeof startModelServer>>;

sharedWorkbench(async (started) => {
  wb = started;
  model = await startModelServer();
  write(wb.home, { 'config.json': JSON.stringify({ agents: { pi: { baseUrl: model.url, model: 'scripted-a' } } }) });
  project = repository(join(wb.root, 'project'), { 'poem.txt': poem('a', 'g'), 'title.txt': 'draft\n' });
  await wb.open(project);
});
afterAll(() => model.close());

/** A thread that has run `command`, with its review open and showing `line`. */
async function reviewed(title: string, command: string, line: string) {
  await wb.showRail();
  const thread = await wb.cli(project, 'new', '--title', title);
  await wb.call('run/ask', { thread: thread.id, text: `!${command}` });
  await wb.inlineAction(wb.row(title), 'Review Changes');
  await wb.diffLine(line).waitFor();
  return thread as { id: string; tree: { path: string } };
}

const land = () => wb.editorAction(/^Land$/);

test('the welcome view leads to a first landing with no model', async () => {
  await wb.sideBar.getByRole('button', { name: 'Try a Shell Command' }).click();
  await wb.answer('Run a shell command', 'echo hello > hello.txt');
  await wb.diffLine('hello').waitFor();
  expect(existsSync(join(project, 'hello.txt'))).toBe(false);
  await land();
  await wb.toast('Landed 1 file').waitFor();
  expect(read(project, 'hello.txt')).toBe('hello\n');
  await wb.palette('View: Close All Editor Groups');
});

test('a landing onto a file that the user changed is refused whole, and shows both sides', async () => {
  await reviewed('Last line', "sed 's/^g$/agent/' poem.txt > next && mv next poem.txt; echo extra > extra.txt", 'extra');
  write(project, { 'poem.txt': poem('user', 'g') });
  await land();
  await wb.tab("Conflict: the thread's changes").waitFor();
  await wb.diffLine('user').waitFor();
  await wb.diffLine('agent').waitFor();
  expect(read(project, 'poem.txt')).toBe(poem('user', 'g'));
  expect(existsSync(join(project, 'extra.txt'))).toBe(false);
});

test("Update and Review, then Land, gives both edits, and Undo Landing gives back the user's bytes", async () => {
  await wb.editorAction('Update and Review');
  await wb.tab(/^Conflict/).waitFor({ state: 'detached' });
  await wb.diffLine('extra').waitFor();
  await land();
  await eventually(() => read(project, 'poem.txt')).toBe(poem('user', 'agent'));

  await wb.tab(/^Review /).waitFor({ state: 'detached' });
  await wb.row('History').getByText('2 landings').waitFor();
  await wb.expand(wb.row('History'));
  await wb.inlineAction(wb.sideBar.getByRole('treeitem').filter({ hasText: /Last line\s*2 files/ }), 'Undo Landing');
  await wb.modal('Undo Landing');
  await wb.toast('Put back 2 files').waitFor();
  expect(read(project, 'poem.txt')).toBe(poem('user', 'g'));
  expect(existsSync(join(project, 'extra.txt'))).toBe(false);
});

test('a true conflict is resolved in the tree with the merge editor, and then lands', async () => {
  await reviewed('Retitle', 'echo theirs > title.txt', 'theirs');
  write(project, { 'title.txt': 'mine\n' });
  await wb.palette('Offshoot: Update from Checkout');
  await wb.toast('left 1 conflict').getByRole('button', { name: 'Resolve Conflicts' }).click();
  await wb.pick('Open the Merge Editor');
  await wb.page.locator('.merge-editor').getByText('Accept The thread', { exact: true }).click();
  expect(read(project, 'title.txt')).toBe('mine\n');
  await wb.editorAction('Complete Merge');
  await wb.diffLine('theirs').waitFor();
  await land();
  await eventually(() => read(project, 'title.txt')).toBe('theirs\n');
});

test('a comment on a line of the diff reaches the agent', async () => {
  await reviewed('Greeting', 'echo helo > greeting.txt', 'helo');
  await wb.diffLine('helo').click();
  await wb.page.locator('.editor.modified .comment-range-glyph').first().click({ force: true });
  await wb.page.locator('.review-widget .monaco-editor').click();
  await wb.page.keyboard.insertText('Mind the spelling.');
  await wb.page.locator('.review-widget').getByRole('button', { name: 'Add Comment' }).click();
  await wb.editorAction('Send Comments to the Agent');
  await eventually(() => model.requests.at(-1)?.text).toMatch(/greeting\.txt[^]*helo[^]*Mind the spelling\./);
  await wb.webview().getByText('Done.').waitFor();
  await wb.palette('View: Close All Editor Groups');
});

test("the reviewer's own unsaved edit lands, and somebody else's is shown first", async () => {
  const { tree } = await reviewed('Edited', 'echo rough > edited.txt', 'rough');
  write(tree.path, { 'unseen.txt': 'unseen\n' });
  await land();
  await wb.toast('not the ones that you saw').waitFor();
  await wb.diffLine('unseen').waitFor();
  expect(existsSync(join(project, 'edited.txt'))).toBe(false);

  await wb.diffLine('rough').click();
  await wb.page.keyboard.press('End');
  await wb.page.keyboard.insertText(', polished');
  await wb.diffLine('polished').waitFor();
  await land();
  await wb.toast('Landed 2 files from "Edited"').waitFor();
  expect(read(project, 'edited.txt')).toBe('rough, polished\n');
});

test('Source Control drops one file, and the rest lands on another branch only after a question', async () => {
  await reviewed('Two files', 'echo keep > keep.txt; echo junk > junk.txt', 'junk');
  await wb.showView(/^Source Control/);
  await wb.sideBar.getByRole('button', { name: /^(Source Control )?Graph Section/ }).click({ position: { x: 10, y: 10 } });
  await wb.inlineAction(wb.row('junk.txt'), 'Drop');
  await wb.modal('Drop');
  await wb.diffLine('junk').waitFor({ state: 'detached' });
  git(project, 'switch', '-q', '-c', 'elsewhere');
  await land();
  expect(await wb.modal('Land Anyway')).toMatch(/main[^]*elsewhere|elsewhere[^]*main/);
  await wb.toast('Landed 1 file from "Two files"').waitFor();
  expect(['keep.txt', 'junk.txt'].map((path) => existsSync(join(project, path)))).toEqual([true, false]);
});

test('a run that repeats a dropped changeset opens its review again, which is then committed to a branch', async () => {
  await closeEditors(wb);
  const { id } = await reviewed('Again', 'echo again > again.txt', 'again');
  await wb.editorAction(/^Drop$/);
  await wb.modal('Drop');
  await wb.tab(/^Review /).waitFor({ state: 'detached' });
  await wb.cli(project, 'ask', '--thread', id, '!echo again > again.txt');
  await wb.diffLine('again').waitFor();

  await wb.palette('Offshoot: Commit to Branch');
  await wb.answer('The branch to commit to', 'once-more');
  await wb.answer('The commit message', 'Say it again');
  await wb.toast('to once-more').waitFor();
  expect(git(project, 'log', '-1', '--format=%s', '--name-only', 'once-more')).toBe('Say it again\n\nagain.txt');
  expect(existsSync(join(project, 'again.txt'))).toBe(false);
});

test('the timeline restores one file alone', async () => {
  const { id, tree } = await reviewed('Pair', 'echo left > left.txt; echo right > right.txt', 'left');
  await wb.palette('Offshoot: Show Timeline');
  await wb.pick('Before prompt 1');
  await wb.pick('Restore One File');
  await wb.pick('left.txt');
  expect(await wb.modal('Restore')).not.toContain('right.txt');
  await wb.toast('Restored 1 file').waitFor();
  expect(['left.txt', 'right.txt'].map((path) => existsSync(join(tree.path, path)))).toEqual([false, true]);
  await wb.cli(project, 'changeset', 'drop', id, '-y');
});

test('undoing uncommitted work lands only after a question that names it', async () => {
  await reviewed('Reset', 'git checkout -q title.txt', 'draft');
  await land();
  expect(await wb.modal('Cancel')).toMatch(/undo uncommitted work[^]*title\.txt/);
  expect(read(project, 'title.txt')).toBe('theirs\n');
  await land();
  await wb.modal('Land Anyway');
  await eventually(() => read(project, 'title.txt')).toBe('draft\n');
});

test('a held file stays within reach after the rest has landed, and the mark of a gone terminal is released', async () => {
  await wb.cli(project, 'config', 'set', 'threads.setup', '["echo locked > deps.lock"]');
  const { id } = await reviewed('With setup', 'echo work > work.txt', 'work');
  await wb.cli(project, 'config', 'set', 'threads.setup', 'null');
  await land();
  await wb.row('With setup').getByText('1 held file').waitFor();
  await wb.expand(wb.row('With setup'));
  await wb.row('deps.lock').waitFor();
  expect(existsSync(join(project, 'deps.lock'))).toBe(false);

  await wb.call('terminal/started', { thread: id, pid: spawnSync('true').pid });
  await wb.showView(/^Source Control/);
  await wb.inlineAction(wb.row('deps.lock'), 'Land');
  await wb.modal('Release and Land');
  await eventually(() => existsSync(join(project, 'deps.lock'))).toBe(true);
});

test('a long changeset is reviewed a page at a time', async () => {
  await reviewed('Many', 'for n in $(seq 100 200); do echo line$n > many$n.txt; done', 'line100');
  await wb.editorAction('Next Files');
  await wb.diffLine('line200').waitFor();
});

test('a terminal agent works in the tree, and Land asks while it runs', async () => {
  await wb.palette('Offshoot: Start Terminal Agent');
  await wb.sideBar.getByRole('treeitem').filter({ hasText: 'in a terminal' }).waitFor();
  await wb.page.locator('.terminal-wrapper.active .xterm').click();
  await wb.page.keyboard.type('echo $OFFSHOOT_THREAD > typed.txt\n');
  await wb.row('typed.txt').waitFor();
  expect(existsSync(join(project, 'typed.txt'))).toBe(false);
  await wb.inlineAction(wb.row('typed.txt'), 'Land');
  expect(await wb.modal('Land Anyway')).toContain('terminal');
  await wb.toast('Landed 1 file from "Terminal agent"').waitFor();
  expect(read(project, 'typed.txt')).toMatch(/^[0-9a-f]{8}\n$/);
});

test('Install CLI gives a command that runs with no Node on the PATH', async () => {
  await wb.palette('Offshoot: Install CLI');
  await wb.toast('Installed').waitFor();
  const env = { PATH: join(wb.root, 'bin'), OFFSHOOT_HOME: wb.home };
  expect(execFileSync(join(wb.root, 'user/.local/bin/offshoot'), ['list'], { cwd: project, env, encoding: 'utf8' })).toContain(
    'Terminal agent',
  );
});

test('Delete Thread ends a terminal agent that still runs', async () => {
  const row = wb.sideBar.getByRole('treeitem').filter({ hasText: 'in a terminal' });
  await wb.inlineAction(row, 'Delete Thread');
  expect(await wb.modal('Delete')).toContain('still at work');
  await row.waitFor({ state: 'detached' });
  await wb.page.locator('.terminal-wrapper .xterm').waitFor({ state: 'hidden' });
  expect(await wb.page.locator('.notifications-toasts .codicon-error').count()).toBe(0);
});
