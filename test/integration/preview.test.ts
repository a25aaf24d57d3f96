import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer, get, request, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { getBrowser } from '../../scripts/lib/programs';
import { findPages } from '../../server/preview/pages';
import { Previews } from '../../server/preview/preview';
import { scratch, write } from '../support/folders';

const svg = (width: number) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="1"/>`;
const SITE = {
  'site/my page.html': `<!doctype html><title>Größe</title>
    <link rel=stylesheet href=look.css><style>@import "/root.css";</style>
    <script>var ran = []</script><script src="classic.js?v=1"></script><script src='/root.js'></script>
    <script type="importmap">{"imports": {"library": "/library.js"}}</script>
    <script type="module" src="./main.js"></script><script type="module">import './cycle.js'; ran.push('inline')</script>
    <img alt="a > b" src="bild ä.svg"><img srcset="/missing.svg 2x, /root.svg 1x"><a href="/site">home</a>`,
  'site/index.html': '<title>Home</title>',
  'site/look.css': '@import url(look.css); @import url(/more.css); body { color: rgb(1, 2, 3) }',
  'more.css': 'body { margin: 5px }',
  'root.css': 'body { padding: 7px }',
  'site/classic.js': 'ran.push("classic")',
  'root.js': 'ran.push("root")',
  'site/main.js': 'import "./cycle.js"; import { name } from "/shared.js"; import "library"; ran.push(name)',
  'site/cycle.js': 'import "./main.js"; ran.push("cycle")',
  'shared.js': 'export const name = "módulo"',
  'library.js': 'ran.push("library")',
  'site/bild ä.svg': svg(11),
  'root.svg': svg(13),
  '.env': 'ran.push("secret")',
};

const OFFLINE = ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

let browser: Browser;
beforeAll(async () => void (browser = await chromium.launch({ executablePath: getBrowser(), args: OFFLINE })));
afterAll(() => browser.close());

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function world() {
  const root = scratch();
  const tree = join(root, '.home/tree');
  write(tree, SITE);
  write(root, { 'outside.js': 'ran.push("secret")' });
  symlinkSync(join(root, 'outside.js'), join(tree, 'out.js'));
  symlinkSync('.env', join(tree, 'env.js'));
  const previews = new Previews();
  const page = await browser.newPage();
  onTestFinished(async () => void (await Promise.all([page.close(), previews.close()])));
  return { tree, previews, page, url: (name: string) => previews.url('thread', tree, name) };
}

/** Like code-server's: below a prefix, and only with the editor's cookie. */
function behindLogin(url: string) {
  const { port, pathname } = new URL(url);
  return listen((incoming, response) => {
    if (incoming.url === '/')
      return void response.writeHead(302, { 'Set-Cookie': 'session=1; SameSite=Lax', Location: `/proxy${pathname}` }).end();
    if (!incoming.headers.cookie || !incoming.url!.startsWith('/proxy/')) return void response.writeHead(401).end();
    const target = { host: '127.0.0.1', port, path: incoming.url!.slice('/proxy'.length), headers: incoming.headers };
    request(target, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))).end();
  });
}

const ROUTES = [
  ['directly', async (url: string) => url],
  ['behind a proxy with a prefix and a login', behindLogin],
] as const;

test.each(ROUTES)('a page loads its scripts, modules, styles and images %s', async (_, route) => {
  const { page, url } = await world();
  await page.goto(await route(await url('site/my page.html')));
  expect(await page.title()).toBe('Größe');
  expect(await page.evaluate('ran')).toEqual(['classic', 'root', 'cycle', 'library', 'módulo', 'inline']);
  const styles = await page.evaluate('["color", "margin", "padding"].map((name) => getComputedStyle(document.body)[name])');
  expect(styles).toEqual(['rgb(1, 2, 3)', '5px', '7px']);
  expect(await page.evaluate('[...document.images].map((image) => image.naturalWidth)')).toEqual([11, 13]);
  await page.click('a');
  await page.waitForLoadState();
  expect(await page.title()).toBe('Home');
});

test.each(ROUTES)('a page cannot fetch, read dotfiles, leave the tree or reach another server %s', async (_, route) => {
  const { tree, page, url } = await world();
  const reached: unknown[] = [];
  const api = await listen((incoming, response) => response.end(void reached.push(incoming.url)));
  const scripts = ['.env', 'env.js', 'out.js', '../../outside.js', `${api}/script`].map((source) => `<script src="${source}"></script>`);
  write(tree, {
    'index.html': `<script>var ran = []</script>${scripts.join('')}<img src="${api}/image"><iframe src="${api}/frame"></iframe>`,
  });
  await page.goto(await route(await url('index.html')));
  for (const address of ['root.js', '.env', api]) await expect(page.evaluate(`fetch("${address}")`)).rejects.toThrow('Failed to fetch');
  await expect(page.evaluate('document.cookie')).rejects.toThrow('sandboxed');
  expect(await page.evaluate('[origin, ran]')).toEqual(['null', []]);
  expect(reached).toEqual([]);
});

test('only visible files of a known tree are served, as they are now', async () => {
  const { tree, previews, url } = await world();
  const { port, pathname } = new URL(await url('root.js'));
  const base = pathname.replace('root.js', '');
  const status = async (path: string) =>
    ((await once(get({ host: '127.0.0.1', port, path }), 'response'))[0] as IncomingMessage).resume().statusCode;
  for (const path of ['.env', '%2eenv', 'env.js', 'out.js', '../../outside.js', '..%2f..%2foutside.js', 'a%00', 'new.js']) {
    expect(await status(base + path), path).toBe(404);
  }
  write(tree, { 'new.js': '' });
  expect([await status(`${base}new.js`), await status(`${base}%zz`), await status('/root.js')]).toEqual([200, 400, 404]);
  await expect(url('out.js')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  previews.forget('thread');
  expect(await status(pathname)).toBe(404);
});

test('what only looks like an address is served as it was written', async () => {
  const { tree, url } = await world();
  const html = `\uFEFF<p onclick="const src = a, style = '/b'" title='href=/c'>src="/d" don't</p>\r\n<!-- <img src=/e> -->
    <textarea><img src="/f"></textarea><script>const g = '<img src="/g">'</script><a href=//example.invalid/h>é</a><p class="unclosed`;
  write(tree, { 'index.html': html });
  expect(Buffer.from(await (await fetch(await url('index.html'))).arrayBuffer()).toString()).toBe(html);
});

test('pages are found in the top two levels, index first', () => {
  const root = scratch();
  const pages = ['index.html', 'dist/index.html', 'about.HTM', 'docs/a.html'];
  write(
    root,
    Object.fromEntries([...pages, 'a/b/deep.html', '.hidden/a.html', '.a.html', 'node_modules/a.html'].map((path) => [path, ''])),
  );
  expect(findPages(root)).toEqual(pages);
  expect(findPages(join(root, 'gone'))).toEqual([]);
});
