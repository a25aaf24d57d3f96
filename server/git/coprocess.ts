import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { gitFailure, startGit, type GitOptions } from './run';

/** Takes output as it comes. Once its answer is complete it returns what is left over. */
export type Consumer = (chunk: Buffer) => Buffer | undefined;

interface Waiter {
  consume: Consumer;
  resolve(): void;
  reject(error: unknown): void;
}

interface Running {
  child: ChildProcessWithoutNullStreams;
  waiters: Waiter[];
  next: number;
  idle: NodeJS.Timeout;
}

const IDLE_MS = 20_000;

/** A git command that answers questions on its standard input, in order. It saves a process for each question. */
export class Coprocess {
  private running?: Running;

  constructor(
    private readonly args: string[],
    private readonly options: GitOptions,
  ) {}

  ask(question: string | Buffer, consume: Consumer): Promise<void> {
    const { child, waiters, idle } = (this.running ??= this.start());
    idle.refresh();
    if (!child.stdin.writableCorked) {
      child.stdin.cork();
      process.nextTick(() => child.stdin.uncork());
    }
    child.stdin.write(question);
    return new Promise((resolve, reject) => waiters.push({ consume, resolve, reject }));
  }

  /** Pending questions are still answered. The next one starts a new process. */
  stop(): void {
    clearTimeout(this.running?.idle);
    this.running?.child.stdin.end();
    this.running = undefined;
  }

  /** Windows cannot remove the files that it has open until it has gone. */
  async stopAndWait(): Promise<void> {
    const child = this.running?.child;
    this.stop();
    if (child) await new Promise((resolve) => child.once('close', resolve));
  }

  private start(): Running {
    const child = startGit(this.args, this.options);
    const running: Running = { child, waiters: [], next: 0, idle: setTimeout(() => this.stop(), IDLE_MS).unref() };
    let stderr = '';
    const fail = (error: unknown): void => {
      if (this.running === running) this.stop();
      child.kill();
      for (const waiter of running.waiters.splice(0).slice(running.next)) waiter.reject(error);
    };
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-2000)));
    child.on('error', (error) => fail(gitFailure(this.args, this.options.cwd, error)));
    child.on('close', () => fail(gitFailure(this.args, this.options.cwd, stderr || 'it ended early')));
    child.stdout.on('data', (chunk: Buffer) => {
      try {
        deliver(running, chunk);
      } catch (error) {
        fail(error);
      }
    });
    return running;
  }
}

function deliver(running: Running, chunk: Buffer): void {
  let rest: Buffer | undefined = chunk;
  while (rest?.length) {
    const waiter = running.waiters[running.next];
    rest = waiter?.consume(rest);
    if (!waiter || !rest) return;
    waiter.resolve();
    if (++running.next < running.waiters.length) continue;
    running.waiters.length = running.next = 0;
  }
}
