import { readdirSync, readFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { AbstractMessageWriter, type Message, type MessageWriter } from 'vscode-jsonrpc/node';
import { BUILD_FILE, type Build } from './wire';

/** The record of the backend that has a home. */
export interface Owner {
  pid: number;
  /** A socket's path, or a named pipe. It is never used twice. */
  address: string;
  token: string;
}

/** Holds one file, the owner's record, or none. */
export function ownerFolder(home: string): string {
  return join(home, 'run', 'owner');
}

export function logFile(home: string): string {
  return join(home, 'backend.log');
}

export function readBuild(folder: string): Build {
  return JSON.parse(readFileSync(join(folder, BUILD_FILE), 'utf8')) as Build;
}

/** The owner may be dead. A record that a power cut tore has no `owner`. */
export function readOwner(home: string): { file: string; owner?: Owner } | undefined {
  let file: string | undefined;
  try {
    const [name] = readdirSync(ownerFolder(home));
    if (name === undefined) return undefined;
    file = join(ownerFolder(home), name);
    return { file, owner: JSON.parse(readFileSync(file, 'utf8')) as Owner };
  } catch (error) {
    if (file && error instanceof SyntaxError) return { file };
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Undefined when nothing listens there. */
export function dial(address: string): Promise<Socket | undefined> {
  return new Promise((resolve, reject) => {
    const socket = connect(address, () => resolve(socket));
    socket.on('error', (error: NodeJS.ErrnoException) => {
      if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes(error.code ?? '')) resolve(undefined);
      else reject(error);
    });
  });
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function writeLine(socket: Socket, value: object): void {
  socket.write(`${JSON.stringify(value)}\n`);
}

const LONGEST_LINE = 65_536;

/** Reads a Hello or a Greeting, after which the other side waits. Undefined if the socket closes first, or sends something else. */
export function readLine<T extends object>(socket: Socket): Promise<T | undefined> {
  return new Promise((resolve) => {
    let received = Buffer.alloc(0);
    const onData = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      if (!chunk.includes('\n') && received.length < LONGEST_LINE) return;
      socket.off('data', onData);
      try {
        resolve((JSON.parse(received.toString()) as T | null) ?? undefined);
      } catch {
        resolve(undefined);
      }
    };
    socket.on('data', onData).once('close', () => resolve(undefined));
  });
}

const MOST_UNSENT_BYTES = 512 * 2 ** 20;

/** Sends a message at once and in one write. The stock writer waits a turn, then wakes the other side twice. */
export class SocketWriter extends AbstractMessageWriter implements MessageWriter {
  constructor(private readonly socket: Socket) {
    super();
  }

  async write(message: Message): Promise<void> {
    // A suspended client must not fill the backend's memory.
    if (this.socket.writableLength > MOST_UNSENT_BYTES) this.socket.destroy();
    if (!this.socket.writable) return;
    const body = JSON.stringify(message);
    this.socket.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  end(): void {
    this.socket.end();
  }
}
