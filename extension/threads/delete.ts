import prettyBytes from 'pretty-bytes';
import { isRefusal, OffshootError, type Loss } from '../../server/protocol/errors';
import type { DeletePreview } from '../../server/protocol/projects';
import { guarded } from '../changes/guards';
import type { Services } from '../services/services';
import { confirm, notify } from '../ui/dialogs';
import { withProgress } from '../ui/progress';
import { count, listed, quoted } from '../ui/text';
import { isBusy, WITH_OWN_TREE } from '../ui/thread-state';

const LOSSES: Record<Loss['kind'], string> = {
  change: 'a change that has not landed',
  unsnapshotted: 'in no snapshot',
  commit: 'a commit on no other branch',
  ignored: 'an ignored file',
  unreadable: 'could not be checked',
};

function size(parts: { bytes: number; atLeast: boolean }[]): string {
  const total = prettyBytes(
    parts.reduce((sum, { bytes }) => sum + bytes, 0),
    { binary: true },
  );
  return parts.some(({ atLeast }) => atLeast) ? `at least ${total}` : total;
}

function describe({ threads }: Services, preview: DeletePreview): string {
  const { prompts, tree, branch, losses } = preview;
  const thread = threads.get(preview.thread);
  const goes = [
    thread && (isBusy(thread) || thread.terminal) && 'Its agent, which is still at work',
    `Its conversation (${count(prompts, 'prompt')}) and snapshots`,
    tree && `Its tree, ${tree} (${size([preview])})`,
    branch && `Its branch, ${branch}`,
  ];
  const lost = losses.map(
    ({ kind, path, detail }) => `${kind === 'commit' ? path.slice(0, 8) : path}: ${LOSSES[kind]}${detail ? ` (${detail})` : ''}`,
  );
  return `This goes:\n${goes.filter(Boolean).join('\n')}\n\n${lost.length > 0 ? `This work would be lost:\n${listed(lost, 20)}` : 'No work would be lost.'}`;
}

/** One confirmation for all. A thread that gained work after it was shown is put to the person again. */
export async function deleteThreads(services: Services, ids: string[]): Promise<void> {
  const { backend } = services;
  const previews = await withProgress('Looking for work that would be lost', (options) =>
    Promise.all(ids.map((thread) => backend.call('thread/deletePreview', { thread }, options))),
  );
  const [first, ...others] = previews;
  if (!first) return;
  const button = previews.some(({ losses }) => losses.length > 0) ? 'Delete Anyway' : 'Delete';
  if (others.length === 0) await confirm(`Delete the thread ${quoted(first.title)}?`, describe(services, first), button);
  else
    await confirm(
      `Delete ${previews.length} threads?`,
      previews.map((preview) => `${quoted(preview.title)}\n${describe(services, preview)}`).join('\n\n'),
      button,
    );

  for (const { thread, token } of previews) {
    await withProgress('Deleting', (options) => backend.call('thread/delete', { thread, confirm: token }, options)).catch(
      (error: unknown) => {
        if (!isRefusal(error, 'WOULD_LOSE_WORK', 'STALE')) throw error;
        return deleteThreads(services, [thread]);
      },
    );
  }
}

async function deleteClean({ backend }: Services, project: string | undefined): Promise<void> {
  const report = await withProgress('Looking for clean threads', (options) => backend.call('storage/report', { project }, options));
  const clean = report.projects.flatMap(({ name, trees }) =>
    trees.filter(({ losses, busy }) => losses.length === 0 && !busy).map((tree) => ({ ...tree, name })),
  );
  if (clean.length === 0)
    throw new OffshootError(
      'NOTHING_TO_DO',
      'No thread has a tree that is clean and not in use. A thread that works in your checkout has none; use Delete Thread for it.',
    );
  const detail = `${listed(clean.map(({ title, name }) => `${title} (${name})`))}\n\nTheir conversations, trees, branches and snapshots go. That frees ${size(clean)}.`;
  await confirm(`Delete ${count(clean.length, 'clean thread')}?`, detail, 'Delete');
  const threads = clean.map(({ thread }) => thread);
  const { deleted, kept } = await withProgress('Deleting', (options) => backend.call('storage/deleteClean', { threads }, options));
  notify(
    `Deleted ${count(deleted.length, 'thread')}.${kept.length > 0 ? ` Kept ${kept.length} that had gained work or were in use.` : ''}`,
  );
}

export function registerDeleting(services: Services): void {
  const { backend, commands } = services;
  commands.registerForThread('deleteThread', ({ id }) => deleteThreads(services, [id]));
  commands.register('deleteCleanThreads', ({ project }) => deleteClean(services, project));
  commands.registerForThread(
    'archiveThread',
    async (thread) => {
      await guarded(services, thread, 'Archive', (allow) =>
        withProgress('Archiving', (options) => backend.call('thread/archive', { thread: thread.id, allow }, options)),
      );
      notify(`${quoted(thread.title)} is archived. Opening it rebuilds its tree.`);
    },
    WITH_OWN_TREE,
  );
}
