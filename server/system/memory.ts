import { Session } from 'node:inspector';

const DELAY_MS = 3000;
let timer: NodeJS.Timeout | undefined;

/** Reading a whole project leaves far more garbage than the backend keeps, and an idle heap is never collected by itself. */
export function releaseMemorySoon(): void {
  clearTimeout(timer);
  timer = setTimeout(() => {
    const session = new Session();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
  }, DELAY_MS).unref();
}
