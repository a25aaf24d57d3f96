import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dial, isAlive, ownerFolder, readOwner, type Owner } from '../protocol/socket';
import { hasCode, randomId } from '../system/files';
import type { Home } from '../system/home';
import { makePrivate } from './private-folder';

/** macOS allows the shortest. */
const LONGEST_SOCKET_PATH = 103;
const CLOSING_MS = 15_000;
const ON_WINDOWS = process.platform === 'win32';

export interface Claim {
  token: string;
  /** The record and the socket. Once one is removed, another backend could take the home. */
  files: string[];
  release(): void;
}

function newAddress(home: Home, id: string): string {
  if (ON_WINDOWS) return `\\\\.\\pipe\\offshoot-${randomBytes(16).toString('hex')}`;
  const inHome = join(home.run, `${id}.sock`);
  if (Buffer.byteLength(inHome) <= LONGEST_SOCKET_PATH) return inHome;
  const folder = join(tmpdir(), `offshoot-${process.getuid?.()}`);
  makePrivate(folder);
  return join(folder, `${id}.sock`);
}

async function isLive(record: string, { address, pid }: Owner): Promise<boolean> {
  const socket = await dial(address);
  socket?.destroy();
  if (socket) return true;
  // A killed backend leaves its socket behind. One whose socket was removed under it is closing, and may still write.
  const deadline = Date.now() + CLOSING_MS;
  const isClosing = (): boolean => !existsSync(address) && existsSync(record) && pid !== process.pid && isAlive(pid);
  while (!ON_WINDOWS && isClosing() && Date.now() < deadline) await sleep(10);
  return false;
}

/** A rename onto a folder that holds a record fails, so of any number of rivals one succeeds. */
function moveIn(from: string, to: string): boolean {
  try {
    if (ON_WINDOWS && existsSync(to)) rmdirSync(to); // there a rename does not replace even an empty folder
    renameSync(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOTEMPTY', 'EEXIST') || (ON_WINDOWS && hasCode(error, 'EPERM', 'ENOENT'))) return false;
    throw error;
  }
}

/**
 * Makes this process the home's one backend; undefined when another is. The listening socket is the proof of life, so the
 * system itself ends a claim when its process dies. Each record has a name of its own: clearing a dead one cannot hit its successor.
 */
export async function claimHome(home: Home, onSocket: (socket: Socket) => void): Promise<Claim | undefined> {
  const id = randomId();
  makePrivate(home.run);
  const me: Owner = { pid: process.pid, address: newAddress(home, id), token: randomBytes(16).toString('hex') };
  const server = createServer(onSocket).listen(me.address);
  await once(server, 'listening');

  const offer = join(home.run, `claim-${id}`);
  mkdirSync(offer);
  writeFileSync(join(offer, id), JSON.stringify(me), { mode: 0o600 });
  while (!moveIn(offer, ownerFolder(home.path))) {
    const rival = readOwner(home.path);
    if (rival?.owner && (await isLive(rival.file, rival.owner))) {
      rmSync(offer, { recursive: true });
      server.close();
      return undefined;
    }
    if (rival) rmSync(rival.file, { force: true });
    if (rival?.owner && !ON_WINDOWS) rmSync(rival.owner.address, { force: true });
  }

  const files = [join(ownerFolder(home.path), id), ...(ON_WINDOWS ? [] : [me.address])];
  return { token: me.token, files, release: () => files.forEach((file) => rmSync(file, { force: true })) };
}
