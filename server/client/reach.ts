import type { Socket } from 'node:net';
import { OffshootError } from '../protocol/errors';
import { dial, isAlive, logFile, readBuild, readLine, readOwner, writeLine } from '../protocol/socket';
import { PROTOCOL_VERSION, type Greeting, type Hello } from '../protocol/wire';
import { homeOf, type Target } from './home';
import { startBackend } from './start';

const ATTEMPTS = 8;
/** Long enough for recovery after a crash. */
const PATIENCE_MS = 120_000;

export interface Reached {
  socket: Socket;
  pid: number;
}

/** Says hello to the home's backend. One that is leaving has gone by the time this answers. */
async function greet(target: Target, stop?: true): Promise<(Reached & { ready: boolean }) | undefined> {
  const home = homeOf(target);
  const owner = readOwner(home)?.owner;
  const socket = owner && (await dial(owner.address));
  if (!owner || !socket) return undefined;

  const closed = new Promise((resolve) => socket.once('close', resolve));
  let silent = false;
  const timer = setTimeout(() => {
    silent = true;
    socket.destroy();
  }, PATIENCE_MS);
  writeLine(socket, { token: owner.token, protocol: PROTOCOL_VERSION, build: readBuild(target.dist), stop } satisfies Hello);
  const greeting = await readLine<Greeting>(socket);
  if (greeting?.state === 'leaving') await closed;
  clearTimeout(timer);

  const ready = greeting?.state === 'ready';
  if (!ready) socket.destroy();
  if (greeting?.state === 'refused') throw OffshootError.from(greeting.error);
  if (silent)
    throw new OffshootError(
      'BACKEND_UNAVAILABLE',
      `Offshoot's backend does not answer. See ${logFile(home)}, or end process ${owner.pid}.`,
    );
  return { socket, pid: owner.pid, ready };
}

/** Finds or starts the home's backend. The socket is ready for the `initialize` request. */
export async function reachBackend(target: Target): Promise<Reached> {
  let failure: unknown;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const found = await greet(target);
    if (found?.ready) return found;
    if (failure) throw failure;
    // A start that failed is no matter if another client's worked, so look once more.
    failure = await startBackend(target).catch((error: unknown) => error);
  }
  throw new OffshootError('BACKEND_UNAVAILABLE', `Offshoot's backend keeps ending as it starts. See ${logFile(homeOf(target))}.`);
}

/** Ends the home's backend, whatever its build, and answers once it has gone. False when none ran. */
export async function stopBackend(target: Target): Promise<boolean> {
  const found = await greet(target, true);
  if (!found) return false;
  // Its sockets close a moment before its process id goes. Where nothing reaps orphans, the id never does.
  for (let wait = 0; wait < 100 && isAlive(found.pid); wait++) await new Promise((resolve) => setTimeout(resolve, 5));
  return true;
}
