import { join } from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { readOwner } from '../../server/protocol/socket';
import { contents, read, repository, write } from '../support/folders';
import { startModelServer, type ModelServer } from '../support/model-server';
import {
  button,
  checkAccessible,
  clearToasts,
  closeEditors,
  closeReview,
  closeTab,
  ended,
  pageTitled,
  promptBox,
  sees,
  send,
  turn,
  webviewWith,
} from '../support/webviews';
import type { Workbench } from '../support/workbench';
import { eventually, sharedWorkbench } from '../support/workbench-steps';

const FILES = { 'src/greet.ts': "export function greet(name: string) {\n  return 'Hello ' + name;\n}\n", 'README.md': '# Demo\n' };
const ANSWER = [
  '## What changed',
  'The greeting in `src/greet.ts:2` is **friendlier** now:',
  "```ts\nconst text = greet('Ada'); // Welcome Ada\n```",
  '| Case | Result |\n| --- | ---: |\n| A name | greeted |',
].join('\n\n');

let wb: Workbench;
let model: ModelServer;
let project: string;

sharedWorkbench(async (started) => {
  wb = started;
  model = await startModelServer();
  project = repository(join(wb.root, 'demo'), FILES);
  await wb.open(project);
});
beforeEach(() => closeEditors(wb));
afterAll(() => model?.close());

async function openNew(title: string, pi: object = { baseUrl: model.url, model: 'scripted-a' }) {
  write(wb.home, { 'config.json': JSON.stringify({ agents: { pi }, prompts: { terse: 'Answer in few words.' } }) });
  const thread = await wb.cli(project, 'new', '--title', title);
  await wb.row(title).click();
  return { thread, tab: await pageTitled(wb, title) };
}

const picker = (tab: FrameLocator, name: string) => tab.getByRole('combobox', { name, exact: true });

test('a first run with no model keeps the draft, through a reload too, and leads to a model', async () => {
  let { tab } = await openNew('First run', {});
  await button(tab, /^Use Shell/).waitFor();
  await promptBox(tab).pressSequentially('Explain @gre');
  await tab.getByRole('option', { name: /greet\.ts/ }).waitFor();
  await promptBox(tab).press('Tab');
  await promptBox(tab).press('Enter');
  await sees(tab, 'Your prompt was not sent');
  await checkAccessible(wb, tab, 'first-run');

  await wb.reload();
  tab = await pageTitled(wb, 'First run');
  expect(await promptBox(tab).inputValue()).toBe('Explain @src/greet.ts ');
  await button(tab, 'Remove greet.ts').waitFor();

  await button(tab, /^Use a Local Server/).click();
  await wb.answer('local model server', model.url);
  await wb.pick('scripted-a');
  await eventually(() => picker(tab, 'Model').inputValue()).toBe('scripted-a');
  await button(tab, 'Send').click();
  await ended(tab, 1);
  expect(model.last().text).toContain('greet.ts');
  expect(await promptBox(tab).inputValue()).toBe('');
}, 180_000);

test('pi: approve an edit, restore, fork, survive a kill, compare and land', async () => {
  const { thread, tab } = await openNew('Greeting');
  await send(
    tab,
    `Be friendlier [[think One word will do.]] [[read src/greet.ts]] [[edit src/greet.ts | Hello | Welcome]] [[say ${ANSWER}]]`,
  );
  const question = tab.getByRole('group', { name: 'Permission question' });
  await sees(question, 'own tree, not your checkout');
  expect(await question.locator('.diff-row.added').innerText()).toContain("'Welcome ' + name");
  expect(read(thread.tree.path, 'src/greet.ts')).toContain('Hello');
  await checkAccessible(wb, tab, 'question');
  await button(question, 'Allow').click();
  await sees(turn(tab, 1), 'Changed 1 file');
  await closeReview(wb);
  expect(read(thread.tree.path, 'src/greet.ts')).toContain('Welcome');
  expect(await tab.locator('.code-block .hljs-keyword').innerText()).toBe('const');
  await button(tab, 'Copy Code').click();
  await eventually(() => wb.page.evaluate('navigator.clipboard.readText()')).toBe("const text = greet('Ada'); // Welcome Ada");
  await checkAccessible(wb, tab, 'thread');

  await button(turn(tab, 1), 'Restore Files to Here').click();
  expect(await wb.modal('Restore')).toContain('src/greet.ts');
  await button(tab, 'Undo Last Restore').waitFor();
  await clearToasts(wb);
  expect(contents(thread.tree.path)).toEqual(FILES);
  await send(tab, 'Only in the parent');
  await ended(tab, 2);
  await sees(turn(tab, 2), 'This run changed no files.');
  expect(model.last().text).toMatch(/(restored|went back|put back)[^]*prompt 1/i);

  await button(turn(tab, 2), 'Fork from Here').click();
  const forkTab = await webviewWith(wb, '.meta :text("forked from Greeting")');
  await eventually(() => promptBox(forkTab).inputValue()).toBe('Only in the parent');
  await picker(forkTab, 'Model').selectOption('scripted-b');
  await picker(forkTab, 'Permission mode').selectOption('edits');
  await send(forkTab, 'Take notes [[say Starting on it.]] [[pause]] [[write NOTES.md | by {model}]]');
  await model.paused();
  await sees(turn(forkTab, 2).locator('.markdown'), 'Starting on it.');
  expect(model.last().text).toContain('Be friendlier');
  expect(model.last().text).not.toContain('Only in the parent');

  process.kill(readOwner(wb.home)!.owner!.pid, 'SIGKILL');
  await sees(forkTab, 'This run was cut off');
  await sees(forkTab, 'scripted-b (recorded)');
  await checkAccessible(wb, forkTab, 'cut-off');
  await button(forkTab, 'Continue').click();
  await sees(turn(forkTab, 2), 'Changed 1 file');
  await closeReview(wb);
  const fork = (await wb.cli(project, 'list')).find(({ parent }: any) => parent === thread.id);
  expect(contents(fork.tree.path)).toEqual({ ...FILES, 'NOTES.md': 'by scripted-b' });
  expect(contents(thread.tree.path)).toEqual(FILES);

  await send(forkTab, '/fork-point');
  const forkPoint = await pageTitled(wb, 'Fork point');
  await sees(forkPoint.getByRole('region', { name: 'Conditions' }), 'scripted-b');
  await button(forkPoint, /^Prompt 2 Model, Permission mode/).click();
  await checkAccessible(wb, forkPoint, 'fork-point');
  await closeTab(wb, /^Fork Point/);

  await button(forkTab, 'Compare with Parent').click();
  const compare = await pageTitled(wb, 'Compare');
  await eventually(() =>
    compare
      .getByRole('row', { name: /^Model/ })
      .getByRole('cell')
      .allInnerTexts(),
  ).toEqual(['scripted-a', 'scripted-b']);
  await sees(compare.locator('.diff-row.added'), 'by scripted-b');
  await checkAccessible(wb, compare, 'compare');
  expect(contents(project)).toEqual(FILES);
  await button(compare, 'Land This One').last().click();
  await eventually(() => compare.getByText('None staged').count()).toBe(2);
  expect(contents(project)).toEqual({ ...FILES, 'NOTES.md': 'by scripted-b' });
}, 240_000);

test('HTML, script, images and terminal escapes show as text', async () => {
  const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
  const { tab } = await openNew('<b>Hostile</b> $(bug)');
  await send(tab, `[[say ${markup} \x1b[31mred\x1b[0m [run](command:workbench.action.terminal.new) ![chart](${model.origin}/chart.png)]]`);
  await ended(tab, 1);
  expect(await turn(tab, 1).locator('.markdown').innerText()).toBe(
    `${markup} red [run](command:workbench.action.terminal.new) Image: chart`,
  );

  await send(tab, `!printf '\\033[1m%s\\033[0m' '${markup}'`);
  await ended(tab, 2);
  expect(await turn(tab, 2).locator('.output pre').innerText()).toBe(markup);
  expect(await tab.locator('body').locator('img, script, b, a[href^="command"]').count()).toBe(0);
  expect(await tab.locator('body').evaluate((body) => body.ownerDocument.title)).toBe('Offshoot');
});

test('a stream leaves earlier prompts alone, Stop ends it, and a failure names its remedy', async () => {
  const { tab } = await openNew('Stream');
  await send(tab, '[[say See `src/greet.ts:2`.]]');
  await ended(tab, 1);
  await send(tab, '!while :; do echo tick; sleep 0.05; done');
  await sees(turn(tab, 2).locator('.output'), 'tick');
  await turn(tab, 1).evaluate((first: any) => {
    first.changes = 0;
    new first.ownerDocument.defaultView.MutationObserver(() => first.changes++).observe(first, {
      subtree: true,
      childList: true,
      characterData: true,
    });
  });
  await sees(turn(tab, 2).locator('.output'), /(tick\s+){30}/);
  expect(await turn(tab, 1).evaluate((first: any) => first.changes)).toBe(0);
  await button(tab, 'Stop').click();
  await sees(turn(tab, 2), /^Stopped/);

  await send(tab, '[[fail 401]]');
  await sees(turn(tab, 3).locator('.banner.error'), /key/i);
  await picker(tab, 'Permission mode').selectOption('plan');
  await send(tab, '!touch refused');
  await sees(tab.getByRole('alert'), 'Plan mode is read-only');
  expect(await promptBox(tab).inputValue()).toBe('!touch refused');
  await checkAccessible(wb, tab, 'failures');
  await promptBox(tab).fill('/f');
  await tab.getByRole('option', { name: /^\/fork-now/ }).waitFor();
  await checkAccessible(wb, tab, 'completions');

  await turn(tab, 1).getByRole('link', { name: 'src/greet.ts:2' }).click();
  await wb.page.locator('.part.statusbar').getByText('Ln 2, Col 1').waitFor();
  await wb.page.keyboard.press('Shift+End');
  await button(tab, 'Add the selection greet.ts:2').waitFor();
  await wb.palette('Offshoot: Add Selection to Thread');
  await button(tab, 'Remove greet.ts:2').waitFor();
  await picker(tab, 'Permission mode').selectOption('ask');
  await send(tab, 'What is this?');
  await ended(tab, 4);
  expect(model.last().messages.at(-1)!.text).toContain("return 'Hello ' + name;");
  await button(turn(tab, 4), 'Fork from Here').click();
  await button(await webviewWith(wb, '.meta :text("forked from Stream")'), 'Remove greet.ts:2').waitFor();
}, 120_000);

test('a named system prompt, a queued prompt, and Try Several Ways with a live Compare', async () => {
  const { tab } = await openNew('Ways');
  await picker(tab, 'System prompt').selectOption('terse');
  await picker(tab, 'Permission mode').selectOption('edits');
  await send(tab, 'Think it over [[pause]]');
  await model.paused();
  expect(model.last().system).toContain('Answer in few words.');
  await eventually(() => picker(tab, 'System prompt').count()).toBe(0);
  await send(tab, 'And then this');
  await sees(tab, 'sent when the run finishes');
  model.release();
  await ended(tab, 2);

  await promptBox(tab).fill('Sign it [[pause]] [[write SIGNED | {model}]] [[say See `src/greet.ts:2`.]]');
  await button(tab, 'Try Several Ways').click();
  await wb.pick('scripted-a');
  await wb.pick('scripted-b');
  await wb.quickInput.press('Enter');
  const compare = await pageTitled(wb, 'Compare');
  await model.paused();
  await sees(compare.getByRole('columnheader'), 'Running');
  model.release();
  await sees(compare.locator('.diff-row.removed'), 'scripted-a');
  await sees(compare.locator('.diff-row.added'), 'scripted-b');
  await eventually(() => button(compare, 'Land This One').count()).toBe(2);
  await compare.getByRole('link', { name: 'src/greet.ts:2' }).first().click();
  await closeTab(wb, /^greet\.ts/);
  await button(compare, 'Land This One').first().click();
  await button(wb.toast('tried the same prompt'), 'Delete the Rest').click();
  await wb.modal('Delete Anyway');
  await sees(compare, 'Nothing left to compare');
  expect(read(project, 'SIGNED')).toBe('scripted-a');
}, 180_000);

test('a long thread opens at its end and draws the rest on demand, /fork hands back its last prompt, and the terminal agent opens', async () => {
  await wb.call('project/save', { project, layer: 'user', values: { 'threads.sandbox': 'off' } });
  const thread = await wb.cli(project, 'new', '--title', 'Long', '--agent', 'shell');
  for (let prompt = 1; prompt <= 15; prompt++) await wb.call('run/ask', { thread: thread.id, text: `echo ${prompt}` });
  await wb.row('Long').click();
  const tab = await pageTitled(wb, 'Long');
  await ended(tab, 15);
  expect(await turn(tab, 1).count()).toBe(0);
  await tab.getByRole('region', { name: 'Conversation' }).press('Home');
  await sees(turn(tab, 1), 'echo 1');
  await sees(tab, /not sandboxed, and it shares git's refs[^.]*\. Trees or threads\.sandbox are off\.$/);

  await picker(tab, 'Agent').selectOption('terminal');
  await button(tab, 'Start in Terminal').click();
  await sees(tab, 'An agent runs in a terminal');
  expect((await wb.cli(project, 'show', thread.id)).terminal).toBe(true);

  await send(tab, '/fork');
  const fork = await webviewWith(wb, '.meta :text("forked from Long")');
  await eventually(() => promptBox(fork).inputValue()).toBe('echo 15');
}, 180_000);
