import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { chromium, type Browser, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { serveWorkbench, type Served } from '../../scripts/lib/code-server';
import { getBrowser } from '../../scripts/lib/programs';
import { VSIX } from '../../scripts/lib/vsix';
import { connect } from '../../server/client/connect';
import type { Backend } from '../../server/protocol/connection';
import { DIST, ROOT } from './dist';

export const PATIENCE_MS = 45_000;
const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];
const SETTINGS = {
  'workbench.reduceMotion': 'on',
  'workbench.quickOpen.closeOnFocusLost': false,
  'terminal.integrated.gpuAcceleration': 'off',
  'files.autoSave': 'off',
};

export interface WorkbenchOptions {
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
}

/** The extension must not need a Node of the user's, so the workbench's PATH is a folder of links to every other program. */
function pathWithoutNode(links: string) {
  const programs = new Map<string, string>();
  for (const folder of (process.env.PATH ?? '').split(delimiter).filter(existsSync).reverse()) {
    for (const name of readdirSync(folder)) programs.set(name, join(folder, name));
  }
  mkdirSync(links);
  for (const [name, path] of programs) if (!['node', 'nodejs'].includes(name)) symlinkSync(path, join(links, name));
  return links;
}

/** The packaged extension in a real VS Code, in a browser. Start one in `beforeAll`, `open` a folder, and `close` it in `afterAll`. */
export class Workbench {
  private constructor(
    /** A scratch folder for the test's projects. It goes with the workbench. */
    readonly root: string,
    readonly page: Page,
    private readonly browser: Browser,
    private readonly served: Served,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  static async start(options: WorkbenchOptions = {}) {
    if (!existsSync(VSIX)) throw new Error(`${VSIX} is missing. Run "npm run package" first, or "npm test".`);
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'os-')));
    mkdirSync(join(root, 'user'));
    const env = {
      HOME: join(root, 'user'),
      OFFSHOOT_HOME: join(root, 'home'),
      PATH: pathWithoutNode(join(root, 'bin')),
      SHELL: '/bin/sh',
      ...options.env,
    };
    const settings = { ...SETTINGS, ...options.settings };
    const [served, browser] = await Promise.all([
      serveWorkbench({ profile: join(root, 'code'), vsix: VSIX, password: null, settings, env }),
      chromium.launch({ executablePath: getBrowser(), args: BROWSER_FLAGS }),
    ]);
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, permissions: ['clipboard-read', 'clipboard-write'] });
    page.setDefaultTimeout(PATIENCE_MS);
    return new Workbench(root, page, browser, served, env);
  }

  /** OFFSHOOT_HOME. */
  get home() {
    return join(this.root, 'home');
  }

  /** Opens a folder or a .code-workspace file, with the rail showing. */
  async open(path: string) {
    const isWorkspace = path.endsWith('.code-workspace');
    await this.page.goto(`${this.served.url}/?${isWorkspace ? 'workspace' : 'folder'}=${encodeURIComponent(path)}`);
    await this.showRail();
    // VS Code reads a remote workspace file after it has started, and at times ends up with none of its folders.
    const noFolder = this.sideBar.getByRole('button', { name: 'Open Folder' });
    if (isWorkspace) await noFolder.waitFor({ state: 'hidden', timeout: 5000 }).catch(() => this.reload());
  }

  /** Unlike the browser's own reload, this waits for VS Code to store which tabs are open. */
  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.palette('Developer: Reload Window')]);
    await this.showRail();
  }

  async close() {
    await this.browser.close();
    await this.served.stop();
    await this.cli(this.root, 'stop');
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs the command line against the workbench's backend, and gives its JSON. */
  async cli(project: string, ...args: string[]) {
    const command = [join(DIST, 'cli.js'), '-C', project, '--json', ...args];
    const { stdout } = await promisify(execFile)(process.execPath, command, { env: { ...process.env, ...this.env } });
    return JSON.parse(stdout);
  }

  /** One request to the workbench's backend, which is quicker than the command line. */
  call: Backend['call'] = async (method, params) => {
    const backend = await connect({ dist: DIST, env: { ...process.env, ...this.env } });
    return backend.call(method, params).finally(() => backend.close());
  };

  async showView(name: RegExp) {
    const tab = this.page.locator('.part.activitybar').getByRole('tab', { name });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
  }

  async showRail() {
    await this.showView(/^Offshoot/);
    await this.sideBar.locator('.monaco-list-row, .welcome-view-content .monaco-button').filter({ visible: true }).first().waitFor();
  }

  get sideBar() {
    return this.page.locator('.part.sidebar');
  }

  /** A row of the side bar, by its label. */
  row(label: string | RegExp) {
    const name = this.page.locator('.label-name, .scm-view .resource-group .name').getByText(label, { exact: true });
    return this.sideBar.getByRole('treeitem').filter({ has: name }).first();
  }

  /** A click that meets a redraw of the side bar is lost, so it tries again. */
  async expand(row: Locator) {
    const expanded = row.and(this.page.locator('[aria-expanded="true"]'));
    for (let tries = 5; !(await expanded.isVisible()); tries--) {
      await row.locator('.monaco-tl-twistie').click();
      await expanded.waitFor({ timeout: 3000 }).catch((error: unknown) => (tries > 0 ? undefined : Promise.reject(error)));
    }
  }

  /** Clicks one of the buttons that a row shows under the pointer. A redraw can move the row from under it, so it tries again. */
  async inlineAction(row: Locator, name: string) {
    const button = row.getByRole('button', { name });
    for (const deadline = Date.now() + PATIENCE_MS; ;) {
      await row.hover();
      try {
        await button.waitFor({ timeout: 500 });
        return await button.click({ timeout: 5000 });
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  async contextMenu(target: Locator, item: string) {
    await target.click({ button: 'right' });
    await this.menuItem(item);
  }

  /** A menu ignores a click that comes at once. */
  async menuItem(name: string) {
    await this.page.getByRole('menuitem', { name }).first().click({ delay: 200 });
  }

  /** Runs a command by its full title, as in "Offshoot: New Thread". The palette lists only what applies as it opens, so it tries again. */
  async palette(title: string) {
    for (const deadline = Date.now() + PATIENCE_MS; ;) {
      try {
        await this.page.locator('.part.statusbar').focus(); // a webview or a terminal would keep the key
        await this.page.keyboard.press('F1');
        await this.quickInput.fill(`>${title}`, { timeout: 3000 });
        await this.choice(title).click({ trial: true, timeout: 3000 });
        break;
      } catch (error) {
        if (Date.now() > deadline) throw error;
        await this.page.keyboard.press('Escape');
      }
    }
    await this.pick(title);
  }

  private choice(label: string | RegExp) {
    return this.page
      .locator('.quick-input-list .quick-input-list-row:first-child .label-name')
      .filter({ hasText: label, visible: true })
      .first();
  }

  get quickInput() {
    return this.page.locator('.quick-input-widget .quick-input-box input');
  }

  /** Chooses from the open quick pick. */
  async pick(label: string | RegExp) {
    await this.choice(label).click();
  }

  /** Fills in the input box whose title or prompt holds `asking`. */
  async answer(asking: string, text: string) {
    await this.page.locator('.quick-input-widget').filter({ hasText: asking }).waitFor();
    await this.quickInput.fill(text);
    await this.quickInput.press('Enter');
  }

  /** Presses a modal dialog's button, and gives the dialog's text. */
  async modal(button: string) {
    const dialog = this.page.locator('.monaco-dialog-box');
    const press = dialog.getByRole('button', { name: button, exact: true });
    await press.waitFor();
    const text = await dialog.innerText();
    await press.click();
    return text;
  }

  toast(text: string | RegExp) {
    return this.page.locator('.notifications-toasts .notification-list-item').filter({ hasText: text }).first();
  }

  statusItem(id: string) {
    return this.page.locator(`[id="offshoot.offshoot.${id}"]`);
  }

  tab(title: string | RegExp) {
    return this.page.locator('.part.editor .tab').filter({ hasText: title }).first();
  }

  /** Clicks a button in an editor's title bar. */
  async editorAction(name: string | RegExp) {
    await this.page.locator('.part.editor .editor-actions').getByRole('button', { name }).first().click();
  }

  /** The page inside a visible webview; with several, `at` counts in the order that they were opened. */
  webview(at = 0): FrameLocator {
    return this.page.locator('iframe.webview.ready:visible').nth(at).contentFrame().frameLocator('#active-frame');
  }

  /** Sends a prompt from the visible thread tab, and waits until the thread has it. */
  async prompt(text: string) {
    const composer = this.webview().getByRole('textbox', { name: 'Prompt' });
    await composer.fill(text);
    await composer.press('Enter');
    await this.webview().locator('article .request').getByText(text, { exact: true }).last().waitFor();
  }

  /** A line on the new side of a diff in view. */
  diffLine(text: string) {
    return this.page.locator('.monaco-diff-editor .editor.modified .view-line').filter({ hasText: text, visible: true }).first();
  }

  /** Before a picture: moves the pointer out of the way, and lets highlighting and scroll bars come to rest. */
  async settle() {
    await this.page.mouse.move(200, 10);
    await this.page.waitForTimeout(2500);
  }

  /** Saves a picture of the window, by default under .cache/screenshots. */
  async screenshot(name: string, folder = join(ROOT, '.cache/screenshots')) {
    const path = join(folder, `${name.replace(/\W+/g, '-')}.png`);
    mkdirSync(dirname(path), { recursive: true });
    await this.page.screenshot({ path });
    return path;
  }
}
