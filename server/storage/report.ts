import { basename } from 'node:path';
import type { ProjectStorage, StorageReport, TreeStorage } from '../protocol/projects';
import { log } from '../system/log';
import { inParallel } from '../system/pace';
import type { Context } from '../threads/context';
import type { Thread } from '../threads/thread';
import { compactIfDue } from './compaction';
import { assessAny, sizeDeadline } from './delete';
import { measure, sum } from './sizes';

async function treesOf(threads: Thread[], deadline: number): Promise<TreeStorage[]> {
  const sizes = await Promise.all(threads.map((thread) => measure(thread.root, { deadline })));
  const trees: TreeStorage[] = [];
  await inParallel([...threads.entries()], 2, async ([row, thread]) => {
    const assessment = await assessAny(thread).catch((error: unknown) => (thread.deleted ? undefined : Promise.reject(error)));
    const { title, archived, terminal } = thread.facts;
    const busy = thread.activities.size > 0 || terminal !== null;
    if (assessment)
      trees.push({
        ...sum(sizes.slice(row, row + 1)),
        thread: thread.id,
        title,
        path: thread.root,
        archived,
        busy,
        losses: assessment.losses,
      });
  });
  return trees.sort((a, b) => b.bytes - a.bytes || a.thread.localeCompare(b.thread));
}

async function projectStorage(context: Context, path: string): Promise<ProjectStorage> {
  await compactIfDue(context, path).catch((error: unknown) => log(`Could not compact the store of ${path}`, error));
  const deadline = sizeDeadline(context, path);
  const [store, trees, spares] = await Promise.all([
    context.projects.open(path).then((project) => measure(project.store.path, { deadline, unsharedOnly: true })),
    treesOf(
      context.threads.of(path).filter(({ place }) => place),
      deadline,
    ),
    Promise.all(
      context.spares
        .of(path)
        .map(async ({ place, content }) => ({ ...(await measure(place.root, { deadline })), ready: content !== undefined })),
    ),
  ]);
  return { ...sum([store, ...trees, ...spares]), path, name: basename(path) || path, storeBytes: store.bytes, store, trees, spares };
}

export async function storageReport(context: Context, only: string | undefined): Promise<StorageReport> {
  const paths = context.projects.stored().filter((path) => only === undefined || path === only);
  const projects = (await Promise.all(paths.map((path) => projectStorage(context, path)))).sort((a, b) => b.bytes - a.bytes);
  const totals = {
    treeCount: projects.flatMap(({ trees }) => trees).filter(({ archived }) => !archived).length,
    trees: sum(projects.flatMap(({ trees, spares }) => [...trees, ...spares])),
    stores: sum(projects.map(({ store }) => store)),
    all: sum(projects),
  };
  return { projects, totals, stuck: context.trash.stuck };
}
