import spawn from 'cross-spawn';
import { execFile, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode, ifPresent } from './files';
import { log } from './log';

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** The arguments are already quoted for cmd.exe. */
  verbatim?: boolean;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why it could not be started. */
  error?: Error;
}

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Settles once it has ended and its output has been read. It never rejects. */
  exited: Promise<Exit>;
  /** Ends it and everything that it started, and waits. */
  end(): Promise<void>;
}

/** Descendants inherit this variable, so it finds them in any process group, and never names a reused pid. */
const TAG = 'OFFSHOOT_PROCESS';
const GRACE_MS = 1000;
const GIVE_UP_MS = 5000;
/** How long to wait for output after an exit, when something left in the background holds the pipes. */
const DRAIN_MS = 150;
const WINDOWS = process.platform === 'win32';

const run = promisify(execFile);

function environmentOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'latin1');
  } catch {
    return ''; // it has gone, or is somebody else's
  }
}

async function findTagged(prefix: string): Promise<number[]> {
  if (WINDOWS) return [];
  const wanted = `${TAG}=${prefix}`;
  const found =
    process.platform === 'linux'
      ? readdirSync('/proc').filter((name) => /^\d+$/.test(name) && environmentOf(name).includes(wanted))
      : (await run('ps', ['-xEww', '-o', 'pid=,command='], { maxBuffer: 2 ** 28 })).stdout
          .split('\n')
          .filter((line) => line.includes(wanted));
  return found.map((line) => parseInt(line, 10)).filter((pid) => pid !== process.pid);
}

/** Signals the group that `pid` leads, or else the process alone. */
async function signal(pid: number, name: NodeJS.Signals): Promise<void> {
  if (WINDOWS) return void (await run('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).catch(() => undefined));
  for (const target of [-pid, pid]) {
    try {
      return void process.kill(target, name);
    } catch (error) {
      if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    }
  }
}

/** Starts child processes for owners (threads), and ends them with all their descendants, also after a crash of the backend. */
export class Processes {
  private readonly id = randomUUID();
  private readonly live = new Map<string, ChildProcessWithoutNullStreams>();
  private readonly owners = new Set<string>();
  private started = 0;

  /** `records` holds an empty file, named by its tag, for each backend that may have processes. */
  constructor(private readonly records: string) {}

  start(owner: string, { command, args, cwd, env, verbatim }: Launch): Child {
    if (this.started === 0) {
      mkdirSync(this.records, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.records, this.id), '');
    }
    const tag = `${this.id}/${owner}/${++this.started}/`;
    const options = { cwd, env: { ...env, [TAG]: tag }, detached: !WINDOWS, windowsHide: true, windowsVerbatimArguments: verbatim };
    const child = spawn(command, args, options) as ChildProcessWithoutNullStreams;
    this.owners.add(owner);
    this.live.set(tag, child);
    child.stdin.on('error', () => undefined); // a closed pipe shows as the exit
    const exited = new Promise<Exit>((resolve) => {
      child.on('error', (error) => resolve({ code: null, signal: null, error }));
      child.on('close', (code, signal) => resolve({ code, signal }));
      child.on('exit', (code, signal) => setTimeout(() => setImmediate(resolve, { code, signal }), DRAIN_MS).unref());
    }).finally(() => this.live.delete(tag));
    return { process: child, exited, end: () => this.endTagged(tag) };
  }

  async stop(owner: string): Promise<void> {
    if (!this.owners.has(owner)) return;
    await this.endTagged(`${this.id}/${owner}/`);
  }

  async reapOrphans(): Promise<void> {
    const dead = (ifPresent(() => readdirSync(this.records)) ?? []).filter((id) => id !== this.id);
    await Promise.all(dead.map((id) => this.endBackend(id)));
  }

  async dispose(): Promise<void> {
    if (this.started > 0) await this.endBackend(this.id);
  }

  private async endBackend(id: string): Promise<void> {
    await this.endTagged(`${id}/`);
    rmSync(join(this.records, id), { force: true });
  }

  private async endTagged(prefix: string): Promise<void> {
    const asked = new Set<number>();
    for (const since = Date.now(); ; await sleep(15)) {
      const children = [...this.live].filter(
        ([tag, child]) => tag.startsWith(prefix) && child.exitCode === null && child.signalCode === null,
      );
      const pids = new Set([...children.flatMap(([, child]) => child.pid ?? []), ...(await findTagged(prefix))]);
      const waited = Date.now() - since;
      if (pids.size === 0) return;
      if (waited > GIVE_UP_MS) return log(`Processes ${[...pids].join(', ')} did not end`);
      for (const pid of pids) {
        if (waited > GRACE_MS) await signal(pid, 'SIGKILL');
        else if (!asked.has(pid)) await signal(pid, 'SIGTERM');
        asked.add(pid);
      }
    }
  }
}
