import { closeSync, mkdirSync, openSync, readFileSync, rmSync, watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';

const COOKIE_TIMEOUT_MS = 1000;
const CLOSE_BATCH = 1000;

/**
 * Accounts for the one inotify queue of this event loop. Linux drops events silently when the queue is full, so every
 * event is counted, and half a queue within one turn of the loop counts as a loss.
 */
export class EventQueue {
  private readonly alarm = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')) / 2;
  private readonly cookies = new Map<string, () => void>();
  private counted = 0;
  private cookiesMade = 0;

  constructor(
    private readonly cookieDir: string,
    private readonly onLoss: () => void,
  ) {
    mkdirSync(cookieDir, { recursive: true });
    watch(cookieDir, (_type, name) => {
      this.count();
      this.cookies.get(name ?? '')?.();
    });
  }

  count(): void {
    if (this.counted++ === 0) setImmediate(() => (this.counted = 0));
    if (this.counted === Math.ceil(this.alarm)) this.onLoss();
  }

  /** Resolves once every earlier event has arrived, or has been reported lost. */
  flush(): Promise<void> {
    return new Promise((resolve) => {
      const name = String(this.cookiesMade++);
      const path = join(this.cookieDir, name);
      const end = (lost: boolean): void => {
        clearTimeout(timer);
        this.cookies.delete(name);
        if (lost) this.onLoss();
        resolve();
      };
      const timer = setTimeout(end, COOKIE_TIMEOUT_MS, true);
      this.cookies.set(name, () => end(false));
      try {
        closeSync(openSync(path, 'w'));
        rmSync(path);
      } catch {
        end(true);
      }
    });
  }

  /**
   * Closing a watcher hides its queued events from the count. So they go a few at a time, just after the queue was
   * emptied, and a cookie follows each batch: had the queue been full, it would not arrive.
   */
  async close(watchers: FSWatcher[]): Promise<void> {
    const batch = Math.min(CLOSE_BATCH, Math.ceil(this.alarm / 2));
    if (watchers.length > 0) await this.flush();
    while (watchers.length > 0) {
      for (const watcher of watchers.splice(-batch)) watcher.close();
      await this.flush();
    }
  }
}
