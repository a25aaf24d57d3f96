import type { Command } from 'commander';
import { OffshootError } from '../../protocol/errors';
import { UsageError, type Cli } from '../cli';
import { notEmpty, THREAD_ID } from '../options';

/** A command on one changeset, whose id may be left out. */
export function stagedCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .argument('[id]', `${THREAD_ID} (default: the project's one staged changeset)`, notEmpty);
}

export async function stagedThread(cli: Cli, id: string | undefined): Promise<string> {
  if (id) return id;
  const staged = await cli.call('changeset/list', { project: await cli.project() });
  if (!staged[0]) throw new OffshootError('NOTHING_TO_DO', 'No changeset is staged in this project. `offshoot list` shows its threads.');
  if (staged.length === 1) return staged[0].id;
  const candidates = staged.map((changeset) => ({ id: changeset.id, title: changeset.title }));
  throw new UsageError('AMBIGUOUS_ID', `${staged.length} changesets are staged. Name one by its id.`, { candidates });
}
