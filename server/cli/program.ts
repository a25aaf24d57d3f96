import type { Command } from 'commander';
import { version } from '../../package.json';
import type { Cli } from './cli';
import { addBackendCommands } from './commands/backend';
import { addChangesetCommands } from './commands/changesets';
import { addProjectCommands } from './commands/projects';
import { addRunCommands } from './commands/runs';
import { addSnapshotCommands } from './commands/snapshots';
import { addStorageCommands } from './commands/storage';
import { addThreadCommands } from './commands/threads';
import { addTreeCommands } from './commands/trees';
import { examples, notEmpty } from './options';
import { plain } from './safe-text';

export function defineProgram(program: Command, cli: Cli): void {
  program
    .description('Hand work to a coding agent in a tree of its own, review it, and land it whole or not at all.')
    .version(version)
    .option('-C <dir>', 'the project (default: the one around the current folder)', notEmpty)
    .option('--json', 'print one JSON value on standard output')
    .option('-y, --yes', 'go ahead without asking')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(`${plain(text)}Add --help for the usage.\n`) })
    .addHelpText('after', examples('ask "Add a --verbose flag"', 'changeset show', 'changeset land', 'ask --help'))
    .addHelpText('after', '\nExit status: 0 done, 1 refused or failed, 2 wrong usage.');

  addRunCommands(program.commandsGroup('Runs:'), cli);
  addThreadCommands(program.commandsGroup('Threads:'), cli);
  addSnapshotCommands(program.commandsGroup('Snapshots:'), cli);
  addChangesetCommands(program.commandsGroup('Changesets:'), cli);
  addTreeCommands(program.commandsGroup('Trees:'), cli);
  addStorageCommands(program.commandsGroup('Storage:'), cli);
  addProjectCommands(program.commandsGroup('Settings:'), cli);
  addBackendCommands(program.commandsGroup('The backend:'), cli);
}
