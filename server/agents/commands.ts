import which from 'which';
import type { CommandResult } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import type { Limits } from '../protocol/projects';
import type { Launch, Processes } from '../system/processes';
import type { Workplace } from './agent';
import type { Sandbox } from './sandbox/sandbox';
import { Tail } from './text';

export interface CommandOptions {
  signal: AbortSignal;
  limits: Limits;
  onProgress?(soFar: CommandResult): void;
  /** Each piece of output as it comes, escapes included. */
  onOutput?(piece: string): void;
}

const PROGRESS_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

let posixShell: string | undefined;

function inShell({ cwd, env }: Workplace, command: string): Launch {
  if (process.platform === 'win32')
    return { command: env.ComSpec ?? 'cmd.exe', args: ['/d', '/s', '/c', `"${command}"`], verbatim: true, cwd, env };
  posixShell ??= which.sync('bash', { nothrow: true }) ?? '/bin/sh';
  // Bash reads ~/.bashrc when its input is a socket, as Node's pipes are.
  return { command: posixShell, args: [...(posixShell.endsWith('bash') ? ['--norc'] : []), '-c', command], cwd, env };
}

/** Runs shell commands in a thread's workplace. What one leaves in the background lives until the thread is stopped. */
export class Commands {
  constructor(
    private readonly processes: Processes,
    private readonly sandbox: Sandbox,
  ) {}

  async run(workplace: Workplace, command: string, { signal, limits, onProgress, onOutput }: CommandOptions): Promise<CommandResult> {
    const launch = await this.sandbox.wrap(inShell(workplace, command), workplace.confinement);
    const began = performance.now();
    const tail = new Tail(limits.commandOutputBytes);
    const result = (outcome: CommandResult['outcome'], exitCode: number | null): CommandResult => {
      const { text, cut } = tail.read();
      return { command, outcome, exitCode, ms: Math.round(performance.now() - began), output: text, truncated: cut };
    };
    if (signal.aborted) return result('stopped', null);

    const child = this.processes.start(workplace.thread, launch);
    let progress: NodeJS.Timeout | undefined;
    const take = (piece: string): void => {
      tail.add(piece);
      onOutput?.(piece);
      progress ??=
        onProgress &&
        setTimeout(() => {
          progress = undefined;
          onProgress(result('running', null));
        }, PROGRESS_MS);
    };
    const streams = [child.process.stdout, child.process.stderr];
    child.process.stdin.end();
    for (const stream of streams) stream.setEncoding('utf8').on('data', take);

    let cut: { outcome: 'stopped' | 'timedOut'; ended: Promise<void> } | undefined;
    const stop = (): void => void (cut ??= { outcome: 'stopped', ended: child.end() });
    const timer = setTimeout(
      () => (cut ??= { outcome: 'timedOut', ended: child.end() }),
      Math.min(limits.commandSeconds * 1000, LONGEST_TIMER_MS),
    );
    signal.addEventListener('abort', stop);
    const exit = await child.exited;
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    await cut?.ended;

    if (exit.error) take(`It could not be started in ${workplace.cwd}: ${exit.error.message}\n`);
    else if (cut?.outcome === 'timedOut') take(`\nStopped after ${limits.commandSeconds} s. Raise limits.commandSeconds to allow more.\n`);
    else if (exit.signal && !cut) take(`\nEnded by ${exit.signal}.\n`);
    for (const stream of streams) stream.off('data', take).resume();
    clearTimeout(progress);
    return cut ? result(cut.outcome, null) : result(exit.code === 0 ? 'passed' : 'failed', exit.code);
  }
}

export function commandFailure({ outcome, exitCode }: CommandResult, limits: Limits): OffshootError {
  const what =
    outcome === 'timedOut'
      ? `was stopped after ${limits.commandSeconds} s. Raise limits.commandSeconds to allow more`
      : `${exitCode === null ? 'did not finish' : `failed with exit code ${exitCode}`}. Its output says why`;
  return new OffshootError('AGENT_FAILED', `The command ${what}. Any files that it changed are kept.`);
}
