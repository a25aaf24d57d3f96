import { Option, type Command } from 'commander';
import type { RestoreTarget } from '../../protocol/threads';
import { UsageError, type Cli } from '../cli';
import { allowOption, examples, fileOption, notEmpty, promptOption, THREAD_ID, type Guards } from '../options';
import { didFiles } from '../views/changesets';
import { diffView, filesView, skippedView } from '../views/files';
import { hint, shortId } from '../views/format';
import { restorePreviewView, timelineView } from '../views/threads';

interface RestoreOptions extends Guards {
  prompt?: number;
  snapshot?: string;
  undo?: boolean;
  file?: string[];
  preview?: boolean;
}

function targetOf({ prompt, snapshot, undo }: RestoreOptions): RestoreTarget {
  if (prompt !== undefined) return { prompt };
  if (snapshot !== undefined) return { snapshot };
  if (undo) return { undo };
  throw new UsageError('BAD_REQUEST', 'Say what to go back to, with --prompt N, --snapshot ID or --undo.');
}

async function restore(cli: Cli, thread: string, options: RestoreOptions): Promise<void> {
  const request = { thread, to: targetOf(options), files: cli.locate(options.file) };
  if (options.preview) return cli.show(await cli.call('snapshot/restorePreview', request), restorePreviewView);
  const seen = await cli.confirm('Restore the files?', () => cli.call('snapshot/restorePreview', request), restorePreviewView);
  await cli.report('snapshot/restore', { ...request, allow: options.allow, expect: seen?.current }, ({ restored, safety, files }) => [
    didFiles('Restored', files),
    `They are as in snapshot ${shortId(restored)}. The earlier files are kept as ${shortId(safety)}.`,
    hint(`restore ${thread} --undo`, 'To take it back'),
  ]);
}

export function addSnapshotCommands(program: Command, cli: Cli): void {
  program
    .command('snapshot')
    .description("take a snapshot of a thread's files now")
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) =>
      cli.show(await cli.call('snapshot/take', { thread }), ({ id, skipped }) => [id, skippedView(skipped)]),
    );

  program
    .command('timeline')
    .description("list a thread's snapshots, oldest first")
    .argument('<id>', THREAD_ID, notEmpty)
    .action(async (thread: string) => cli.show((await cli.call('thread/get', { thread })).snapshots, timelineView));

  program
    .command('diff')
    .description('show what changed between two snapshots of a thread')
    .argument('<id>', THREAD_ID, notEmpty)
    .argument('<from>', "a snapshot's id, or its start", notEmpty)
    .argument('[to]', 'another (default: the files now)', notEmpty)
    .option('--stat', 'list the files, without their hunks')
    .action(async (thread: string, from: string, to: string | undefined, { stat }: { stat?: boolean }) => {
      await cli.report('snapshot/diff', { thread, from, to, hunks: !stat }, ({ files }) =>
        files.length > 0 ? [filesView(files), diffView(files)] : 'No file differs.',
      );
    });

  program
    .command('restore')
    .description("put a thread's files back, keeping the present ones as a safety snapshot")
    .argument('<id>', THREAD_ID, notEmpty)
    .addOption(promptOption('as they were before this prompt').conflicts(['snapshot', 'undo']))
    .addOption(new Option('--snapshot <id>', 'as they are in this snapshot').argParser(notEmpty).conflicts('undo'))
    .option('--undo', 'as they were before the last restore')
    .addOption(fileOption('only these files'))
    .option('--preview', 'show what would change, and change nothing')
    .addOption(allowOption())
    .addHelpText('after', examples('restore 3f2a --prompt 2', 'restore 3f2a --undo -y', 'restore 3f2a --prompt 1 --file src/main.c -y'))
    .action((thread: string, options: RestoreOptions) => restore(cli, thread, options));
}
