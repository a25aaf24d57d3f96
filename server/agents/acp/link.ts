import {
  MessageTooLargeError,
  ndJsonStream,
  RequestError,
  type ClientApp,
  type ClientConnection,
  type ClientContext,
} from '@agentclientprotocol/sdk/unstable';
import { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { OffshootError } from '../../protocol/errors';
import type { Child } from '../../system/processes';
import type { KnownAgent } from '../catalog';
import { NO_MODEL } from '../pi/wire';
import { clip, Tail } from '../text';
import { messageLines } from './lines';

const ANSWER_SECONDS = 60;
const STRAY_LIMIT = 256 * 1024;
const AUTH_REQUIRED = -32000;
const KEPT = 'Your prompt and the files are kept';

/** The agent answered with an error, and is still there. */
export class Declined extends OffshootError {}

/** One agent process and its connection. Every way in which it fails becomes an error with a cause and a remedy. */
export class Link {
  private readonly connection: ClientConnection;
  private readonly printed = new Tail(1500);
  private stray = 0;
  private fault?: string;

  constructor(
    private readonly agent: KnownAgent,
    private readonly child: Child,
    app: ClientApp,
  ) {
    const { stdin, stdout, stderr } = child.process;
    stderr.setEncoding('utf8').on('data', (text: string) => this.printed.add(text));
    const input = Readable.toWeb(Readable.from(messageLines(stdout, (text) => this.noteStray(text)))) as ReadableStream<Uint8Array>;
    this.connection = app.connect(ndJsonStream(Writable.toWeb(stdin), input));
    void child.exited.then(() => this.connection.close());
  }

  get alive(): boolean {
    return !this.connection.signal.aborted;
  }

  /** For a request that may take as long as it likes. */
  async call<T>(send: (agent: ClientContext) => Promise<T>): Promise<T> {
    this.stray = 0;
    try {
      return await send(this.connection.agent);
    } catch (error) {
      throw error instanceof RequestError && this.alive ? this.declined(error) : await this.lost(error);
    } finally {
      await nextTurn(); // an answer overtakes the notifications just before it
    }
  }

  /** For a request that should be answered soon. */
  async ask<T>(send: (agent: ClientContext) => Promise<T>): Promise<T> {
    const timer = setTimeout(
      () => this.abandon(`did not answer within ${ANSWER_SECONDS} s. ${this.checkCommand()}`),
      ANSWER_SECONDS * 1000,
    );
    try {
      return await this.call(send);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Fails whatever waits on the agent. `fault` follows the agent's name in the message. */
  abandon(fault: string): void {
    this.fault ??= fault;
    this.connection.close();
  }

  async close(): Promise<void> {
    this.abandon('was stopped');
    await this.child.end();
  }

  private checkCommand(): string {
    const { id, kind, command, args = [] } = this.agent;
    return kind === 'pi'
      ? 'Try again'
      : `Check that "${[command, ...args].join(' ')}" (agents.${id}) starts an Agent Client Protocol agent`;
  }

  private noteStray(text: Buffer): void {
    this.printed.add(text.toString());
    this.stray += text.length;
    if (this.stray <= STRAY_LIMIT) return;
    this.abandon(`prints something other than the protocol. ${this.checkCommand()}`);
    throw new Error('Too much stray output');
  }

  private declined({ code, message, data }: RequestError): Declined {
    const { name, kind, preset } = this.agent;
    if (kind === 'pi' && code === NO_MODEL) return new Declined('NO_MODEL', clip(message, 2000));
    const { details, message: inner } = (data ?? {}) as { details?: unknown; message?: unknown };
    const more = [data, details, inner].find((each) => typeof each === 'string' && !message.includes(each));
    const said = clip(more ? `${message}: ${String(more)}` : message, 1500).replace(/\.?\s*$/, '');
    if (code !== AUTH_REQUIRED)
      return new Declined('AGENT_FAILED', `${name} failed: ${said}. ${KEPT}; try again, or choose another model or agent.`);
    void this.close(); // only a new process would see the login
    return new OffshootError(
      'AGENT_FAILED',
      `${name} needs a login (${said}). ${preset?.login ?? 'Run it in a terminal and log in'}, then try again.`,
    );
  }

  private async lost(error: unknown): Promise<OffshootError> {
    if (error instanceof MessageTooLargeError) this.fault ??= `sent a message of more than ${error.maxMessageBytes} bytes, and was stopped`;
    const exit = this.fault ? undefined : await Promise.race([this.child.exited, sleep(1000, undefined, { ref: false })]);
    const how = exit?.signal ?? `exit code ${exit?.code}`;
    const ending = exit?.error
      ? `could not be started (${exit.error.message})`
      : exit
        ? `ended unexpectedly (${how})`
        : 'closed its connection';
    const fault = this.fault ?? `${ending}. ${this.checkCommand()}`;
    await this.close();
    const printed = this.printed.read().text.trim();
    return new OffshootError('AGENT_FAILED', `${this.agent.name} ${fault}. ${KEPT}.${printed ? `\nIt last printed:\n${printed}` : ''}`);
  }
}
