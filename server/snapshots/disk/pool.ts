import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { bundlePath } from '../../system/bundle';
import { releaseMemorySoon } from '../../system/memory';
import { allFinished } from '../../system/pace';
import { runJob, type JobName, type JobReply, type JobRequest, type JOBS } from './jobs';

type Item<N extends JobName> = Parameters<(typeof JOBS)[N]>[0][number];
type Setting<N extends JobName> = Parameters<(typeof JOBS)[N]>[1];
type Results<N extends JobName> = Awaited<ReturnType<(typeof JOBS)[N]>>;

/** How a long job is run. `background` may be cleared while it runs, once somebody waits for it. */
export interface Effort {
  signal?: AbortSignal;
  background?: boolean;
  progress?: (message: string) => void;
}

/** A worker takes 30 ms to start, and about 20 MB while it lives. */
const IDLE_MS = 8000;
const BATCH_MICROSECONDS = 6000;
/** A worker gets its next batch while it is busy, so that it never waits for the event loop. */
const BATCHES_PER_WORKER = 2;

class DiskWorker {
  private worker?: Worker;
  private readonly waiting: { resolve(results: unknown[]): void; reject(error: unknown): void }[] = [];
  private readonly idle = setTimeout(() => this.waiting.length === 0 && this.end(new Error('idle')), IDLE_MS).unref();

  constructor(private readonly background: boolean) {}

  get load(): number {
    return this.waiting.length;
  }

  run(request: JobRequest): Promise<unknown[]> {
    const worker = (this.worker ??= this.start());
    worker.ref();
    worker.postMessage(request);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private start(): Worker {
    const options = { workerData: { background: this.background }, resourceLimits: { maxYoungGenerationSizeMb: 8 } };
    const worker = new Worker(bundlePath('disk-worker.js'), options);
    worker.on('error', (error) => this.end(error));
    worker.on('message', (reply: JobReply) => {
      const waiter = this.waiting.shift();
      if ('results' in reply) waiter?.resolve(reply.results);
      else waiter?.reject(Object.assign(new Error(reply.error.message), reply.error));
      if (this.waiting.length === 0) worker.unref();
      this.idle.refresh();
    });
    return worker;
  }

  private end(error: unknown): void {
    void this.worker?.terminate();
    this.worker = undefined;
    for (const waiter of this.waiting.splice(0)) waiter.reject(error);
  }
}

const workers = Array.from({ length: Math.min(availableParallelism(), 4) }, () => new DiskWorker(false));
const backgroundWorker = new DiskWorker(true);
/** One removal can take many seconds, and nothing else should wait behind it. */
const remover = new DiskWorker(true);

function workerFor(name: JobName, { background }: Effort): DiskWorker {
  if (name === 'removeFolders') return remover;
  return background ? backgroundWorker : workers.reduce((a, b) => (b.load < a.load ? b : a));
}

/**
 * Runs a job over `items`, in batches on the workers. `cost` is an item's rough time in microseconds: a job of a few
 * milliseconds is quicker done here.
 */
export async function onWorkers<N extends JobName>(
  name: N,
  items: Item<N>[],
  setting: Setting<N>,
  cost: (item: Item<N>) => number,
  effort: Effort = {},
): Promise<Results<N>> {
  const batches: Item<N>[][] = [];
  let batchCost = Infinity;
  for (const item of items) {
    if (batchCost > BATCH_MICROSECONDS) {
      batches.push([]);
      batchCost = 0;
    }
    batches.at(-1)?.push(item);
    batchCost += cost(item);
  }
  if (batches.length === 0 || (batches.length === 1 && batchCost < 2 * BATCH_MICROSECONDS))
    return (await runJob({ name, items, setting })) as Results<N>;

  const results: unknown[][] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < batches.length) {
      effort.signal?.throwIfAborted();
      const at = next++;
      const worker = workerFor(name, effort);
      results[at] = await worker.run({ name, items: batches[at] ?? [], setting }).catch((error: unknown) => {
        next = batches.length;
        throw error;
      });
    }
  };
  await allFinished(Array.from({ length: workers.length * BATCHES_PER_WORKER }, lane));
  if (name !== 'stampFolders') releaseMemorySoon();
  return results.flat() as Results<N>;
}
