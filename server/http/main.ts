import { getRequestListener } from '@hono/node-server';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Target } from '../client/home';
import { OffshootError, toErrorBody, type ErrorBody } from '../protocol/errors';
import { DEFAULT_LIMITS } from '../protocol/projects';
import { createApp } from './app';
import { Gateway } from './gateway';

export interface ServeOptions {
  target: Target;
  /** Its settings give the limit on a body. */
  project: string;
  port: number;
}

async function listen(port: number): Promise<Server> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new OffshootError(
      'IO_FAILED',
      `Port ${port} cannot be used (${code}). Choose another with --port, or leave that out for any free one.`,
    );
  });
  return server;
}

/** Serves until the process ends. A failure is returned as data, since the caller's bundle has an OffshootError class of its own. */
export async function serve({ target, project, port }: ServeOptions): Promise<{ url: string; token: string } | { error: ErrorBody }> {
  const gateway = new Gateway(target);
  try {
    const { values } = await gateway.call('project/settings', { project });
    const bodyBytes = Number(values.find(({ key }) => key === 'limits.inputBytes')?.value ?? DEFAULT_LIMITS.inputBytes);
    const server = await listen(port);
    const access = { port: (server.address() as AddressInfo).port, token: randomBytes(32).toString('base64url'), bodyBytes };
    server.on('request', getRequestListener(createApp(gateway, access).fetch));
    return { url: `http://127.0.0.1:${access.port}`, token: access.token };
  } catch (error) {
    await gateway.close();
    return { error: toErrorBody(error) };
  }
}
