import { Option, type Command } from 'commander';
import { isRefusal } from '../../protocol/errors';
import type { DeletePreview, TreeStorage } from '../../protocol/projects';
import type { Cli } from '../cli';
import { allowOption, examples, notEmpty, THREAD_ID, type Guards } from '../options';
import { count, oneLine, section, size, table } from '../views/format';
import { deletePreviewView, storageView } from '../views/projects';
import { threadView } from '../views/threads';

async function deleteThread(cli: Cli, thread: string, options: { preview?: boolean; confirm?: string }): Promise<void> {
  const preview = (): Promise<DeletePreview> => cli.call('thread/deletePreview', { thread });
  if (options.preview) return cli.show(await preview(), deletePreviewView);
  const seen = await cli.confirm('Delete this thread for good?', preview, deletePreviewView);
  const result = await cli.call('thread/delete', { thread, confirm: seen?.token ?? options.confirm }).catch((error: unknown) => {
    if (isRefusal(error, 'WOULD_LOSE_WORK')) error.message += ` To lose exactly this work, add --confirm ${error.details.token}.`;
    throw error;
  });
  cli.show(result, ({ deleted }) => `Deleted ${deleted}.`);
}

async function deleteClean(cli: Cli, all: boolean): Promise<void> {
  const { projects } = await cli.call('storage/report', { project: all ? undefined : await cli.project() });
  const clean = projects.flatMap(({ trees }) => trees).filter(({ losses, busy }) => losses.length === 0 && !busy);
  const rowOf = (tree: TreeStorage): string[] => [tree.thread, size(tree), oneLine(tree.title)];
  if (clean.length > 0)
    await cli.confirm(
      `Delete ${count(clean.length, 'clean thread')} for good?`,
      async () => clean,
      (trees) => table(trees.map(rowOf)),
    );
  await cli.report('storage/deleteClean', { threads: clean.map(({ thread }) => thread) }, ({ deleted, kept }) => [
    `Deleted ${count(deleted.length, 'thread')}.`,
    section('Kept, as they are no longer clean:', kept),
  ]);
}

export function addStorageCommands(program: Command, cli: Cli): void {
  program
    .command('storage')
    .description("show the disk that every project's trees and snapshots take")
    .option('--empty-trash', 'first try again to remove deleted trees that were stuck')
    .action(async ({ emptyTrash }: { emptyTrash?: boolean }) => {
      if (emptyTrash) await cli.call('storage/emptyTrash', {});
      await cli.report('storage/report', {}, storageView);
    });

  program
    .command('archive')
    .description("free a tree's disk, and keep the thread, its branch and its snapshots")
    .argument('<id>', THREAD_ID, notEmpty)
    .addOption(allowOption())
    .action(async (thread: string, { allow }: Guards) => cli.show(await cli.call('thread/archive', { thread, allow }), threadView));

  program
    .command('delete')
    .description('delete a thread with its tree, branch and snapshots')
    .argument('<id>', THREAD_ID, notEmpty)
    .addOption(new Option('--preview', 'name what would go and what would be lost, and delete nothing').conflicts('confirm'))
    .option('--confirm <token>', 'lose exactly the work that --preview named with this token', notEmpty)
    .addHelpText('after', examples('delete 3f2a', 'delete 3f2a --preview --json', 'delete 3f2a -y --confirm TOKEN'))
    .action((thread: string, options: { preview?: boolean; confirm?: string }) => deleteThread(cli, thread, options));

  program
    .command('delete-clean')
    .description("delete the project's threads whose trees hold no work")
    .option('--all', 'those of every project')
    .action(({ all = false }: { all?: boolean }) => deleteClean(cli, all));
}
