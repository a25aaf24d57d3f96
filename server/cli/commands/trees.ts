import type { Command } from 'commander';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { isRefusal } from '../../protocol/errors';
import type { Cli } from '../cli';
import { following } from '../follow';
import { examples, notEmpty, THREAD_ID } from '../options';
import { section } from '../views/format';
import { showMade } from './threads';

async function openTerminal(cli: Cli, thread: string, agent: string | undefined): Promise<void> {
  const { spawn } = await import('cross-spawn');
  const { command, args, cwd, env } = await cli.call('terminal/launch', { thread, agent });
  const shell = process.env.SHELL || process.env.ComSpec || '/bin/sh';
  // Ctrl-C now belongs to the program in the terminal.
  process.off('SIGINT', cli.interrupt).on('SIGINT', () => undefined);
  const child = spawn(command || shell, args, { cwd, env, stdio: ['inherit', cli.json ? process.stderr : 'inherit', 'inherit'] });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  if (agent && child.pid) await cli.call('terminal/started', { thread, pid: child.pid });
  const [exitCode] = (await exited) as [number | null];
  if (agent) {
    await following(cli, thread, () => cli.call('terminal/ended', { thread }), { stops: false }).catch((error: unknown) => {
      if (!isRefusal(error, 'NOT_FOUND')) throw error; // deleting a thread ends its terminal
    });
  }
  cli.show({ exitCode }, () => false);
  cli.judge(exitCode === 0);
}

export function addTreeCommands(program: Command, cli: Cli): void {
  program
    .command('terminal')
    .description("open your shell, or a terminal agent, in a thread's tree")
    .argument('<id>', THREAD_ID, notEmpty)
    .option('--agent <agent>', 'a terminal agent; a snapshot is taken whenever its files settle')
    .addHelpText('after', examples('terminal 3f2a', 'terminal 3f2a --agent terminal'))
    .action((thread: string, { agent }: { agent?: string }) => openTerminal(cli, thread, agent));

  program
    .command('setup')
    .description("run the project's setup in a thread's tree again")
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) => {
      const report = await following(cli, thread, () => cli.call('tree/setup', { thread }));
      cli.show(report, ({ status, problem, copied }) => [section('Copied in:', copied), `Setup ${status}.`, problem]);
      cli.judge(report.status === 'passed');
    });

  program
    .command('preview')
    .description("print the loopback address of an HTML page in a thread's tree")
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('[page]', 'its path in the tree (default: the first page found)')
    .action(async (thread: string, page: string | undefined) =>
      cli.show(await cli.call('tree/preview', { thread, page }), ({ url }) => url),
    );

  program
    .command('repair')
    .description("reconnect a thread's tree to git, or rebuild it from its last snapshot")
    .argument('<id>', THREAD_ID, notEmpty)
    .option('--moved-to <dir>', 'where the project is now, if it was moved', notEmpty)
    .action(async (thread: string, { movedTo }: { movedTo?: string }) => {
      await showMade(cli, await cli.call('tree/repair', { thread, project: movedTo && resolve(movedTo) }));
    });
}
