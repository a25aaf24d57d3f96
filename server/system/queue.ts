/** Runs jobs one at a time, in order. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  get idle(): boolean {
    return this.waiting === 0;
  }

  run<T>(job: () => T | Promise<T>): Promise<T> {
    this.waiting++;
    const result = this.last.then(job).finally(() => this.waiting--);
    this.last = result.catch(() => undefined);
    return result;
  }
}
