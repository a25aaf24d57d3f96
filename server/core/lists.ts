import { refresh } from '../changesets/changeset';
import { forecast, forecastSoon } from '../changesets/forecast';
import type { Changeset } from '../protocol/changesets';
import type { Client } from '../protocol/connection';
import type { ThreadSummary } from '../protocol/threads';
import { log } from '../system/log';
import { inParallel } from '../system/pace';
import type { Context } from '../threads/context';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { summaryOf } from '../threads/view';

/** Oldest first. A window is told of coming conflicts as they are found; any other client waits for them. */
export async function listThreads({ threads }: Context, project: string | undefined, client: Client): Promise<ThreadSummary[]> {
  const listed = threads.all.filter(({ facts }) => project === undefined || (facts.project ?? project) === project);
  const lookAhead = (thread: Thread): Promise<void> =>
    forecast(thread).catch((error: unknown) => log(`Could not look for conflicts of ${thread.id}`, error));
  if (client.facts.answers === 'all') listed.forEach(forecastSoon);
  else await inParallel(listed, 4, lookAhead);
  return listed
    .filter(({ deleted }) => !deleted)
    .map(summaryOf)
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

/** A tree that is missing has no changeset until it is repaired. One that cannot be read fails the list, unless `onFailure` takes it. */
export async function listChangesets(
  { threads }: Context,
  project: string | undefined,
  onFailure?: (error: unknown, thread: Thread) => void,
): Promise<Changeset[]> {
  const listed = threads.of(project).filter(({ facts, place }) => place && (facts.archived || !place.problem));
  listed.sort((a, b) => a.facts.createdAt.localeCompare(b.facts.createdAt));
  const changesets: Changeset[] = [];
  await inParallel([...listed.entries()], 2, async ([row, thread]) => {
    try {
      changesets[row] = await withThread(thread, refresh);
    } catch (error) {
      if (thread.deleted) return;
      if (!onFailure) throw error;
      onFailure(error, thread);
    }
  });
  return changesets.filter(({ files }) => files.length > 0);
}
