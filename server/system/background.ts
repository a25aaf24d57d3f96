import { log } from './log';

interface Planned {
  timer: NodeJS.Timeout;
  start(): void;
}

/** Work that no request waits for. A failure is logged. */
export class Background {
  private readonly running = new Map<Promise<unknown>, string>();
  private readonly planned = new Map<string, Planned>();
  private closed = false;

  run(what: string, job: () => Promise<unknown>): void {
    if (this.closed) return;
    const running = job()
      .catch((error: unknown) => this.closed || log(`Could not ${what}`, error))
      .finally(() => {
        this.running.delete(running);
        this.planned.get(what)?.timer.refresh();
      });
    this.running.set(running, what);
  }

  /** Runs it after a delay, which starts once an earlier run of the same `what` has ended. Asking again meanwhile adds nothing. */
  soon(what: string, delayMs: number, job: () => Promise<unknown>): void {
    if (this.closed || this.planned.has(what)) return;
    const start = (): void => {
      if ([...this.running.values()].includes(what)) return;
      clearTimeout(timer);
      this.planned.delete(what);
      this.run(what, job);
    };
    const timer = setTimeout(start, delayMs).unref();
    this.planned.set(what, { timer, start });
  }

  /** Starts what is planned, and waits until nothing is left. */
  async settle(): Promise<void> {
    while (this.planned.size + this.running.size > 0) {
      for (const { start } of [...this.planned.values()]) start();
      await Promise.all(this.running.keys());
    }
  }

  close(): void {
    this.closed = true;
    for (const { timer } of this.planned.values()) clearTimeout(timer);
    this.planned.clear();
  }
}
