/** Lets any number of jobs share something, or one job have it alone. Sharers go first, so a sharer may enter again. */
export class Gate {
  private sharers = 0;
  private sole?: Promise<unknown>;
  private onFree: (() => void)[] = [];

  async shared<T>(job: () => Promise<T>): Promise<T> {
    while (this.sole) await this.sole;
    this.sharers++;
    try {
      return await job();
    } finally {
      if (--this.sharers === 0) for (const wake of this.onFree.splice(0)) wake();
    }
  }

  async alone<T>(job: () => Promise<T>): Promise<T> {
    while (this.sole || this.sharers > 0) await (this.sole ?? new Promise<void>((wake) => this.onFree.push(wake)));
    const result = job().finally(() => (this.sole = undefined));
    this.sole = result.catch(() => undefined);
    return result;
  }
}
