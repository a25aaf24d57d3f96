import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { OffshootError } from '../protocol/errors';
import { embedding, rebasing } from './addresses';
import { rewritePage, rewriteStyle } from './rewrite';
import { locate } from './visible-files';

const HEADERS = {
  // Without allow-same-origin the page has no origin, so it shares nothing with an editor whose proxy serves it.
  'Content-Security-Policy': [
    'sandbox allow-scripts allow-modals allow-forms allow-pointer-lock',
    "default-src 'none'",
    "script-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
    "style-src 'self' 'unsafe-inline' data:",
    ...['img', 'font', 'media'].map((kind) => `${kind}-src 'self' data: blob:`),
    "form-action 'none'",
  ].join('; '),
  // Modules and fonts need it, from a page without an origin. The secret path is what keeps other sites out.
  'Access-Control-Allow-Origin': '*',
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

const MAX_REWRITTEN_BYTES = 16 * 2 ** 20;

function isProxied({ headers, socket }: IncomingMessage): boolean {
  const forwarded = Object.keys(headers).some((name) => /^(x-)?forwarded/.test(name));
  return forwarded || !['127.0.0.1', 'localhost'].some((host) => headers.host === `${host}:${socket.localPort}`);
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
}

async function serve(root: string, steps: string[], response: ServerResponse): Promise<void> {
  const last = steps.at(-1);
  const path = steps.map(decodeURIComponent).join('/') + (last === '' ? '/index.html' : '');
  const found = await locate(root, path);
  if (!found) return refuse(response, 404, 'Preview has no such file. It serves only files in the tree, and no dotfiles.');
  if (found.stats.isDirectory()) return void response.writeHead(302, { Location: `./${last}/` }).end();

  response.setHeader('Content-Type', found.contentType);
  const isPage = found.contentType.startsWith('text/html');
  const rewrite = isPage ? rewritePage : found.contentType.startsWith('text/css') ? rewriteStyle : undefined;
  if (!rewrite || found.stats.size > MAX_REWRITTEN_BYTES) return pipeline(createReadStream(found.file), response);
  const rebased = rebasing('../'.repeat(steps.length - 1) || './');
  const addresses = isPage && isProxied(response.req) ? embedding(root, steps.join('/'), rebased) : rebased;
  response.end(await rewrite(await readFile(found.file, 'latin1'), addresses), 'latin1');
}

/** Serves threads' pages on loopback, each tree below a secret path. The server starts with the first preview. */
export class Previews {
  private readonly trees = new Map<string, { secret: string; root: string }>();
  private server?: Promise<Server>;

  async url(thread: string, root: string, page: string): Promise<string> {
    if (!(await locate(root, page))?.stats.isFile()) {
      throw new OffshootError(
        'NOT_FOUND',
        `There is no page ${page} to preview in ${root}. Name a file in the tree that is not a dotfile.`,
      );
    }
    const secret = this.trees.get(thread)?.secret ?? randomBytes(16).toString('hex');
    this.trees.set(thread, { secret, root });
    const server = await (this.server ??= this.listen());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/${secret}/${page.split('/').map(encodeURIComponent).join('/')}`;
  }

  forget(thread: string): void {
    this.trees.delete(thread);
  }

  async close(): Promise<void> {
    const starting = this.server;
    this.server = undefined;
    this.trees.clear();
    const server = await starting;
    if (!server) return;
    server.close().closeAllConnections();
    await once(server, 'close');
  }

  private async listen(): Promise<Server> {
    const server = createServer((request, response) => {
      this.answer(request, response).catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else if (error instanceof URIError) refuse(response, 400, 'That address is not well formed.');
        else refuse(response, 500, 'That file cannot be read.');
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    if (request.method !== 'GET' && request.method !== 'HEAD') return refuse(response, 405, 'Preview only serves files.');
    const [, secret, ...steps] = (request.url ?? '').replace(/\?.*/, '').split('/');
    const tree = [...this.trees.values()].find((candidate) => candidate.secret === secret);
    if (!tree || steps.length === 0) return refuse(response, 404, 'This preview has ended. Open Preview again from the thread.');
    await serve(tree.root, steps, response);
  }
}
