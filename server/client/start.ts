import { closeSync, mkdirSync, openSync, realpathSync } from 'node:fs';
import { join, parse } from 'node:path';
import { OffshootError } from '../protocol/errors';
import { logFile } from '../protocol/socket';
import type { StartReport } from '../protocol/wire';
import { homeOf, type Target } from './home';

function openHome(path: string): { home: string; log: number } {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    const home = realpathSync.native(path);
    return { home, log: openSync(logFile(home), 'a', 0o600) };
  } catch (error) {
    const cause = (error as Error).message;
    throw new OffshootError(
      'BACKEND_UNAVAILABLE',
      `Offshoot cannot use ${path} as its home (${cause}). Set OFFSHOOT_HOME to a folder of your own.`,
    );
  }
}

/** Answers once the new process, or a rival that was quicker, has the home. */
export async function startBackend(target: Target): Promise<void> {
  const { spawn } = await import('node:child_process'); // most commands start nothing
  const { home, log } = openHome(homeOf(target));
  const child = spawn(process.execPath, [join(target.dist, 'backend.js')], {
    cwd: parse(home).root,
    env: { ...(target.env ?? process.env), OFFSHOOT_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'ignore', log, 'ipc'],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);

  const { error } = await new Promise<StartReport>((resolve) => {
    const fail = (cause: string): void =>
      resolve({ error: { code: 'BACKEND_UNAVAILABLE', message: `Offshoot's backend could not start (${cause}). See ${logFile(home)}.` } });
    child.once('message', resolve);
    child.once('error', ({ message }) => fail(message));
    child.once('close', (status, signal) => fail(signal ?? `exit status ${status}`));
  });
  if (child.connected) child.disconnect();
  child.unref();
  if (error) throw OffshootError.from(error);
}
