import type { TerminalLaunch } from '../protocol/agents';
import type { Workplace } from './agent';
import { locate, type KnownAgent } from './catalog';
import type { Sandbox } from './sandbox/sandbox';

function usersShell(env: Record<string, string>): string {
  return process.platform === 'win32' ? (env.ComSpec ?? 'cmd.exe') : env.SHELL || '/bin/sh';
}

export async function terminalLaunch(
  sandbox: Sandbox,
  agent: KnownAgent,
  { cwd, env: base, confinement }: Workplace,
): Promise<TerminalLaunch> {
  const env = { ...base, ...agent.env };
  const launch = { command: agent.command ? await locate(agent, env) : usersShell(env), args: agent.args ?? [], cwd, env };
  if (!(await sandbox.isolation(confinement !== undefined)).sandboxed) return launch;
  // Ctrl+C goes to bubblewrap too, and would end the terminal. So it ignores the keyboard's signals, and the agent gets them back.
  const inner = { ...launch, command: 'env', args: ['--default-signal=INT,QUIT', launch.command, ...launch.args] };
  const { command, args } = await sandbox.wrap(inner, confinement, { writable: agent.writable });
  return { ...launch, command: '/usr/bin/env', args: ['--ignore-signal=INT,QUIT', command, '--die-with-parent', ...args] };
}
