import { log } from './log';

/** Work that no request waits for. A failure is logged. */
export class Background {
  private readonly running = new Set<Promise<unknown>>();
  private readonly planned = new Map<string, { timer: NodeJS.Timeout; start(): void }>();
  private closed = false;

  run(what: string, job: () => Promise<unknown>): void {
    if (this.closed) return;
    const running = job()
      .catch((error: unknown) => this.closed || log(`Could not ${what}`, error))
      .finally(() => this.running.delete(running));
    this.running.add(running);
  }

  /** Runs it after a delay. Asking again for the same `what` meanwhile adds nothing. */
  soon(what: string, delayMs: number, job: () => Promise<unknown>): void {
    if (this.closed || this.planned.has(what)) return;
    const start = (): void => {
      clearTimeout(this.planned.get(what)?.timer);
      this.planned.delete(what);
      this.run(what, job);
    };
    this.planned.set(what, { timer: setTimeout(start, delayMs).unref(), start });
  }

  /** Starts what is planned, and waits until nothing is left. */
  async settle(): Promise<void> {
    while (this.planned.size + this.running.size > 0) {
      for (const { start } of [...this.planned.values()]) start();
      await Promise.all(this.running);
    }
  }

  close(): void {
    this.closed = true;
    for (const { timer } of this.planned.values()) clearTimeout(timer);
    this.planned.clear();
  }
}
