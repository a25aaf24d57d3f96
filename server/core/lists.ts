import { refresh } from '../changesets/changeset';
import { forecast, forecastSoon } from '../changesets/forecast';
import type { Changeset } from '../protocol/changesets';
import type { Client } from '../protocol/connection';
import type { ThreadSummary } from '../protocol/threads';
import { log } from '../system/log';
import { inParallel } from '../system/pace';
import type { Context } from '../threads/context';
import { withThread } from '../threads/open';
import { summaryOf } from '../threads/view';

/** Oldest first. A window is told of coming conflicts as they are found; any other client waits for them. */
export async function listThreads({ threads }: Context, project: string | undefined, client: Client): Promise<ThreadSummary[]> {
  const listed = threads.all.filter(({ facts }) => project === undefined || (facts.project ?? project) === project);
  if (client.facts.answers === 'all') listed.forEach(forecastSoon);
  else
    await inParallel(listed, 4, (thread) =>
      forecast(thread).catch((error: unknown) => log(`Could not look for conflicts of ${thread.id}`, error)),
    );
  return listed
    .filter(({ deleted }) => !deleted)
    .map(summaryOf)
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

/** A tree that is missing has no changeset until it is repaired. */
export async function listChangesets({ threads }: Context, project: string | undefined): Promise<Changeset[]> {
  const listed = threads.of(project).filter(({ facts, place }) => place && (facts.archived || !place.problem));
  const changesets: Changeset[] = [];
  await inParallel([...listed.sort((a, b) => a.facts.createdAt.localeCompare(b.facts.createdAt)).entries()], 2, async ([row, thread]) => {
    const changeset = await withThread(thread, refresh).catch((error: unknown) => (thread.deleted ? undefined : Promise.reject(error)));
    if (changeset) changesets[row] = changeset;
  });
  return changesets.filter(({ files }) => files.length > 0);
}
