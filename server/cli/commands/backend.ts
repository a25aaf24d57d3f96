import type { Command } from 'commander';
import { createRequire } from 'node:module';
import { stopBackend } from '../../client/reach';
import type * as Http from '../../http/main';
import { isRefusal, OffshootError } from '../../protocol/errors';
import type { Cli } from '../cli';
import { examples, wholeNumber } from '../options';
import { safeJson } from '../safe-text';
import { print } from '../terminal';
import { diagnosisView } from '../views/projects';

async function serve(cli: Cli, port: number): Promise<void> {
  const http = createRequire(__filename)('./http.js') as typeof Http; // a bundle of its own, which no other command pays for
  const started = await http.serve({ target: cli.target, project: await cli.project(), port });
  if ('error' in started) throw OffshootError.from(started.error);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(0));
  print(safeJson(started));
}

/** Finding the project takes git, and a missing git is one of the things to report. */
async function doctor(cli: Cli): Promise<void> {
  const project = await cli.project().catch((error: unknown) => (isRefusal(error, 'GIT_MISSING') ? cli.folder : Promise.reject(error)));
  await cli.report('backend/doctor', { project }, diagnosisView);
}

export function addBackendCommands(program: Command, cli: Cli): void {
  program
    .command('doctor')
    .description('check git, the home, trees, agents and the sandbox, and list every staged changeset')
    .action(() => doctor(cli));

  program
    .command('serve')
    .description('serve the HTTP API on loopback until ended, after printing its address and token')
    .option('--port <n>', 'the port; 0 takes any free one', wholeNumber(0, 65_535), 0)
    .addHelpText('after', examples('serve --port 7070'))
    .action(({ port }: { port: number }) => serve(cli, port));

  program
    .command('stop')
    .description('end the backend, and with it any live run')
    .action(async () =>
      cli.show({ stopped: await stopBackend(cli.target) }, ({ stopped }) =>
        stopped ? 'The backend has ended.' : 'No backend was running.',
      ),
    );
}
