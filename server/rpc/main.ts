import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { assertReadable } from '../core/format';
import { toErrorBody } from '../protocol/errors';
import { logFile } from '../protocol/socket';
import type { StartReport } from '../protocol/wire';
import { bundlePath } from '../system/bundle';
import { statIfPresent } from '../system/files';
import { Home } from '../system/home';
import { log } from '../system/log';
import { keepBuild } from './builds';
import { makePrivate } from './private-folder';

function report(message: StartReport): Promise<unknown> {
  return new Promise((resolve) => (process.connected && process.send ? process.send(message, resolve) : resolve(undefined)));
}

async function main(): Promise<void> {
  const path = process.env.OFFSHOOT_HOME;
  if (!path) throw new Error('The backend is started by its clients, which set OFFSHOOT_HOME.');
  const home = new Home(path);
  try {
    assertReadable(home);
    makePrivate(home.path);
  } catch (error) {
    // The client made the log before anyone could know that this home must be left alone.
    if (statIfPresent(logFile(path))?.size === 0) rmSync(logFile(path), { force: true });
    throw error;
  }

  const running = dirname(bundlePath('backend.js'));
  const kept = keepBuild(home, running);
  if (kept !== running) {
    createRequire(__filename)(join(kept, 'backend.js')); // the copy runs this function again, and goes on from here
    return;
  }

  process.on('uncaughtException', (error) => log('Uncaught error', error));
  process.on('unhandledRejection', (error) => log('Unhandled rejection', error));
  const { serve } = await import('./serve');
  const serving = await serve(home, kept);
  await report({});
  if (!serving) process.exit(0);
}

main().catch(async (error: unknown) => {
  const body = toErrorBody(error);
  if (body.code === 'INTERNAL' || !process.connected) log('Could not start', error);
  await report({ error: body });
  process.exit(1);
});
