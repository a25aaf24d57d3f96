import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Runs quick synchronous steps over a long list without holding up the event loop. */
export async function paced<T>(items: Iterable<T>, step: (item: T) => unknown): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    const pending = step(item);
    if (pending instanceof Promise) await pending;
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}

/** Waits for every job, even after one has failed, so that none is still at work during the clean-up. */
export async function allFinished<const Jobs extends readonly unknown[]>(
  jobs: Jobs,
): Promise<{ -readonly [K in keyof Jobs]: Awaited<Jobs[K]> }> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** Runs `step` on each item, `width` at a time. */
export async function inParallel<T>(items: T[], width: number, step: (item: T) => Promise<unknown>): Promise<void> {
  const shared = items.values();
  await allFinished(Array.from({ length: Math.min(width, items.length) }, () => paced({ [Symbol.iterator]: () => shared }, step)));
}
