import { Command, CommanderError } from 'commander';
import { toErrorBody } from '../protocol/errors';
import { Cli, UsageError } from './cli';
import { defineProgram } from './program';
import { safe, safeJson } from './safe-text';
import { note, print } from './terminal';
import { errorView } from './views/errors';
import { render } from './views/format';

const program = new Command('offshoot');
const cli = new Cli(() => program.opts());
defineProgram(program, cli);

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return;
    process.exitCode = 2;
    const message = error.code === 'commander.help' ? 'Name a command.' : error.message.replace(/^error: /, '');
    // Parsing may have stopped short of the option.
    if (process.argv.includes('--json')) print(safeJson({ error: { code: 'BAD_REQUEST', message } }));
    return;
  }
  process.exitCode = error instanceof UsageError ? 2 : 1;
  if (cli.json) print(safeJson({ error: toErrorBody(error) }));
  else note(render(errorView(safe(toErrorBody(error)))));
}

// A reader such as `head` may leave early. The command still finishes its work.
for (const output of [process.stdout, process.stderr]) {
  output.on('error', (error: NodeJS.ErrnoException) => cli.judge(error.code === 'EPIPE'));
}

// Under VS Code's own Node, commander would otherwise expect an Electron app's arguments.
void program
  .parseAsync(process.argv, { from: 'node' })
  .catch(fail)
  .finally(() => cli.close());
