import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { read, repository, write } from '../support/folders';
import {
  button,
  checkAccessible,
  closeEditors,
  closeReview,
  closeTab,
  pageTitled,
  promptBox,
  sees,
  webviewWith,
} from '../support/webviews';
import type { Workbench } from '../support/workbench';
import { eventually, sharedWorkbench } from '../support/workbench-steps';

const SHARED = '.offshoot/config.json';
const config = (setup: string) => `{\n  // Shared with the team.\n  "threads": { "setup": [${JSON.stringify(setup)}] }\n}\n`;

let wb: Workbench;
let project: string;

sharedWorkbench(async (started) => {
  wb = started;
  project = repository(join(wb.root, 'site'), {
    'index.html': '<h1>Site</h1>',
    '.gitignore': '.env\n',
    [SHARED]: config('echo first version'),
  });
  write(project, { '.env': 'TOKEN=1\n' });
  await wb.open(project);
});
beforeEach(() => closeEditors(wb));

const newThread = (title: string) => wb.cli(project, 'new', '--title', title, '--agent', 'shell');

test('Project Settings: trust, save, approve a changed version, see an invalid file, revoke', async () => {
  await wb.palette('Offshoot: Show Projects');
  const projects = await pageTitled(wb, 'Projects');
  await sees(projects, 'Settings await approval');
  await button(projects, 'Project Settings').click();
  let page = await pageTitled(wb, 'Project Settings: site');
  const setting = (key: string) => page.getByRole('group', { name: key });

  await button(page, 'Trust Project…').press('Enter');
  await sees(page.getByRole('region', { name: 'Trust this project?' }), 'echo first version');
  await checkAccessible(wb, page, 'trust');
  await button(page, 'Trust and Approve').click();
  await sees(setting('threads.setup'), 'Shared with the project');

  await button(page, 'Add Pattern').click();
  await wb.page.keyboard.type('.env');
  await sees(page, '1 unsaved change');
  await wb.reload();
  page = await pageTitled(wb, 'Project Settings: site');
  await sees(page.locator('.save-bar'), '.offshoot/config.local.json');
  await button(page, 'Save').click();
  await sees(setting('threads.copy'), 'Only me');
  expect(JSON.parse(read(project, '.offshoot/config.local.json')).threads).toEqual({ copy: ['.env'] });

  write(project, { [SHARED]: config('echo second version; test -f ready') });
  await sees(page.locator('.diff-row.added'), 'second version');
  expect(await setting('threads.setup').getByRole('textbox').inputValue()).toBe('echo first version');
  await checkAccessible(wb, page, 'settings');
  await button(page, 'Approve This Version').click();
  await eventually(() => setting('threads.setup').getByRole('textbox').inputValue()).toContain('second version');

  await button(page, 'Add Check').click();
  await wb.page.keyboard.type('test -f index.html');
  await page.getByRole('combobox', { name: 'Save changes to' }).selectOption('shared');
  await button(page, 'Save').click();
  await sees(setting('verify.commands'), 'Shared with the project');
  const saved = read(project, SHARED);
  expect(saved).toContain('test -f index.html');
  expect(saved).toContain('// Shared with the team.');

  write(project, { [SHARED]: '{\n  "threads": { "tree": "maybe" }\n}\n' });
  await sees(page.getByRole('alert'), /config\.json.*2.*threads\.tree/);
  write(project, { [SHARED]: saved });
  await button(page, 'Revoke Trust').click();
  await sees(setting('threads.setup'), 'Default');
  await wb.cli(project, 'trust', '-y');
  await sees(page, 'You trust this project');
}, 240_000);

test('a failed setup runs again, checks show, and What this thread built lists the tree and its pages', async () => {
  const { id, tree } = await newThread('Home page');
  await wb.row('Home page').click();
  const tab = await pageTitled(wb, 'Home page');
  await sees(tab, 'Setup failed');
  await sees(tab.locator('.output'), 'second version');
  await checkAccessible(wb, tab, 'setup');
  write(tree.path, { ready: '' });
  await button(tab, 'Run Again').click();
  await sees(tab, 'Setup passed');
  await button(tab, 'Verify').click();
  await sees(tab, 'Checks passed');

  await button(tab, 'Own tree').click();
  const built = await pageTitled(wb, 'What this thread built');
  await sees(built, `offshoot/${id}`);
  await sees(built, 'Copied .env');
  await button(built, 'Copy Path').click();
  await eventually(() => wb.page.evaluate('navigator.clipboard.readText()')).toBe(tree.path);
  await wb.cli(project, 'ask', '--thread', id, 'echo "<p>About</p>" > about.html');
  await closeReview(wb);
  await button(built, 'Preview about.html').waitFor();
  await checkAccessible(wb, built, 'built');

  await wb.statusItem('preview').click();
  await wb.pick('about.html');
  await sees((await webviewWith(wb, 'input.url-input')).frameLocator('iframe'), /^About$/);
}, 240_000);

test('an archived thread and a missing tree each offer the way back', async () => {
  const { id, tree } = await newThread('Resting');
  await wb.row('Resting').click();
  const tab = await pageTitled(wb, 'Resting');
  await sees(tab, 'Setup failed');
  await promptBox(tab).fill('echo later');
  await wb.cli(project, 'archive', id);
  await sees(tab, 'This thread is archived');
  expect(existsSync(tree.path)).toBe(false);
  await button(tab, 'Rebuild Tree').click();
  await eventually(() => promptBox(tab).inputValue()).toBe('echo later');
  await eventually(async () => (await wb.cli(project, 'show', id)).state).toBe('idle');

  rmSync(tree.path, { recursive: true });
  await promptBox(tab).press('Enter');
  await button(tab, 'Delete Thread').waitFor();
  await checkAccessible(wb, tab, 'missing');
  await button(tab, 'Repair Tree').waitFor();
  await wb.statusItem('tree').click();
  const built = await pageTitled(wb, 'What this thread built');
  await button(built, 'Delete Thread').click();
  await wb.modal('Cancel');
  await button(built, 'Repair Tree').click();
  await button(built, 'Copy Path').waitFor();
  await closeTab(wb, /built/i);
  await eventually(() => promptBox(tab).inputValue()).toBe('echo later');
  expect(read(tree.path, 'index.html')).toBe('<h1>Site</h1>');
}, 240_000);

test('Storage follows threads live, names what a delete would lose, and deletes', async () => {
  await wb.row('Storage').click();
  const page = await pageTitled(wb, 'Storage');
  const row = (title: string) => page.getByRole('listitem').filter({ hasText: title });
  const clean = await newThread('Untouched');
  await sees(row('Untouched'), /^clean$/);
  await button(row('Home page'), /^Deleting would lose/).click();
  await sees(row('Home page'), 'about.html');
  await eventually(() => page.getByText('in use').count()).toBe(0);
  await checkAccessible(wb, page, 'storage');

  await button(page, 'Projects').click();
  const projects = await pageTitled(wb, 'Projects');
  await sees(projects, '3 threads');
  await projects.locator('.size').waitFor();
  await checkAccessible(wb, projects, 'projects');
  await button(projects, 'Storage').click();

  await button(page, 'Delete All Clean Threads').click();
  expect(await wb.modal('Delete')).not.toContain('Home page');
  await row('Untouched').waitFor({ state: 'detached' });
  expect(existsSync(clean.tree.path)).toBe(false);

  await button(page, 'site').click();
  const settings = await pageTitled(wb, 'Project Settings: site');
  await button(settings, 'Delete Home page').waitFor();
  await checkAccessible(wb, settings, 'storage-tab');
  await button(settings, 'Delete Home page').click();
  expect(await wb.modal('Delete Anyway')).toContain('about.html');
  await button(settings, 'Delete Home page').waitFor({ state: 'detached' });
  await settings.getByRole('tab', { name: 'Storage' }).press('ArrowLeft');
  await sees(settings, 'Save changes to');
}, 240_000);

test('a project with no settings gets a proposal, and a bad value saves nothing', async () => {
  const other = repository(join(wb.root, 'tool'), { 'package.json': '{}', 'package-lock.json': '{}' });
  await wb.cli(other, 'new');
  await wb.palette('Offshoot: Show Projects');
  await button((await pageTitled(wb, 'Projects')).getByRole('region', { name: other }), 'Project Settings').click();
  const page = await pageTitled(wb, 'Project Settings: tool');
  await button(page, 'Use Proposal').click();
  await page.getByRole('spinbutton', { name: 'Spare trees' }).fill('-1');
  await button(page, 'Save').click();
  await sees(page.getByRole('alert'), /Nothing was saved.*threads\.spares/);
  expect(existsSync(join(other, '.offshoot/config.local.json'))).toBe(false);
  await page.getByRole('spinbutton', { name: 'Spare trees' }).fill('1');
  await button(page, 'Save').click();
  await sees(page, 'No unsaved changes');
  expect(JSON.parse(read(other, '.offshoot/config.local.json'))).toEqual({ threads: { setup: ['npm ci'] } });
  expect(await page.getByRole('alert').count()).toBe(0);
}, 120_000);
