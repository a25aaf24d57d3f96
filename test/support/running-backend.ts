import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Connection } from '../../server/client/connect';
import { stopBackend } from '../../server/client/reach';
import type { Backend, ChatRelay, Notifications, Topic } from '../../server/protocol/connection';
import type { ClientFacts } from '../../server/protocol/requests';
import { dial, logFile, readOwner } from '../../server/protocol/socket';
import { DIST } from './dist';

export interface BackendOptions {
  /** Added to the clean environment, for the backend, its clients and the CLI. */
  env?: Record<string, string>;
  /** Of the main connection. */
  facts?: Partial<ClientFacts>;
  /** Written to OFFSHOOT_HOME/config.json. */
  config?: object;
  /** An OFFSHOOT_HOME to use instead of a new one. */
  home?: string;
  dist?: string;
}

export interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

export interface CliResult {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. */
  readonly json: any;
}

const INHERITED = /^(PATH|PATHEXT|TMPDIR|TEMP|TMP|SystemRoot|ComSpec)$/i;

/** The built backend on a scratch home. It starts with the first call, and again with the first after a kill or a stop. */
export class RunningBackend implements Backend {
  /** A scratch folder that holds the homes, with room for projects. It goes with `dispose`. */
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'os-')));
  readonly home: string;
  readonly dist: string;
  /** Changes reach the next backend, connection and command. */
  readonly env: Record<string, string>;
  private main: Promise<Connection> | undefined;
  private readonly connections = new Set<Connection>();
  private readonly commands = new Set<ChildProcessWithoutNullStreams>();
  private readonly subscriptions = new Set<(connection: Connection) => void>();

  constructor(private readonly options: BackendOptions = {}) {
    const user = join(this.root, 'user');
    mkdirSync(user);
    this.home = options.home ?? join(this.root, 'home');
    this.dist = options.dist ?? DIST;
    const inherited = Object.entries(process.env as Record<string, string>).filter(([name]) => INHERITED.test(name));
    const clean = { HOME: user, USERPROFILE: user, LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1', OFFSHOOT_IDLE_SECONDS: '120' };
    this.env = { ...Object.fromEntries(inherited), ...clean, OFFSHOOT_HOME: this.home, ...options.env };
    if (options.config) this.configure(options.config);
  }

  /** Replaces the user's config file. */
  configure(config: object) {
    mkdirSync(this.home, { recursive: true });
    writeFileSync(join(this.home, 'config.json'), JSON.stringify(config));
  }

  /** The process of the backend that last had the home. */
  get pid() {
    const owner = readOwner(this.home)?.owner;
    if (!owner) throw new Error('No backend runs.');
    return owner.pid;
  }

  get log() {
    return existsSync(logFile(this.home)) ? readFileSync(logFile(this.home), 'utf8') : '';
  }

  async isRunning() {
    const owner = readOwner(this.home)?.owner;
    const socket = owner && (await dial(owner.address));
    socket?.destroy();
    return socket !== undefined;
  }

  /** The main connection, which `call` and `on` use. */
  start() {
    if (this.main) return this.main;
    const main = this.connect(this.options.facts).then((connection) => {
      this.subscriptions.forEach((subscribe) => subscribe(connection));
      return connection;
    });
    const forget = () => void (this.main === main && (this.main = undefined));
    main.then((connection) => connection.closed).then(forget, forget);
    return (this.main = main);
  }

  call: Backend['call'] = async (method, params, options) => (await this.start()).call(method, params, options);

  /** The listener stays through restarts. */
  on<T extends Topic>(topic: T, listener: (payload: Notifications[T]) => void) {
    let subscription: { dispose(): void } | undefined;
    const subscribe = (connection: Connection) =>
      void (this.subscriptions.has(subscribe) && (subscription = connection.on(topic, listener)));
    this.subscriptions.add(subscribe);
    this.main?.then(subscribe, () => undefined);
    return { dispose: () => void (this.subscriptions.delete(subscribe), subscription?.dispose()) };
  }

  /** Another client. */
  async connect(facts: Partial<ClientFacts> = {}, chat?: ChatRelay) {
    const connection = await connect(this, facts, chat);
    this.connections.add(connection);
    void connection.closed.then(() => this.connections.delete(connection));
    return connection;
  }

  /** Closes every connection, and leaves the backend running. */
  disconnect() {
    this.main = undefined;
    this.connections.forEach((connection) => connection.close());
  }

  /** Starts `offshoot`, for a command that is watched or signalled while it runs. */
  spawnCli(args: string[], { cwd = this.root, env }: CliOptions = {}) {
    const child = spawn(process.execPath, [join(this.dist, 'cli.js'), ...args], { cwd, env: { ...this.env, ...env } });
    this.commands.add(child);
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const)
      child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text));
    child.stdin.on('error', () => undefined); // it may end without reading
    const done = new Promise<CliResult>((resolve) =>
      child.once('close', (status) => {
        this.commands.delete(child);
        resolve(Object.defineProperty({ status, ...output } as CliResult, 'json', { get: () => JSON.parse(output.stdout) }));
      }),
    );
    return { child, output, done };
  }

  /** Runs `offshoot` to its end. The first argument may be options. */
  cli(first: string | CliOptions, ...rest: string[]) {
    const [options, args] = typeof first === 'string' ? [{}, [first, ...rest]] : [first, rest];
    const { child, done } = this.spawnCli(args, options);
    child.stdin.end(options.input);
    return done;
  }

  /** SIGKILL, and waits until it has died. */
  async kill() {
    if (await this.isRunning()) process.kill(this.pid, 'SIGKILL');
    while (await this.isRunning()) await sleep(2);
    this.disconnect();
  }

  async stop() {
    await stopBackend(this);
    this.disconnect();
  }

  /** Stops the backend in good order if it runs, and starts another. */
  async restart() {
    await this.stop();
    await this.start();
  }

  async dispose() {
    this.commands.forEach((child) => child.kill('SIGKILL'));
    await this.stop().catch(() => this.kill());
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
