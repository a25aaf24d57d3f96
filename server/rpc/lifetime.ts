import { setTimeout as sleep } from 'node:timers/promises';
import type { Core } from '../core/core';
import { log } from '../system/log';
import type { Claim } from './claim';

const DEFAULT_IDLE_SECONDS = 600;
const CLOSE_LIMIT_MS = 10_000;

/** Decides when the backend ends, and ends it. */
export class Lifetime {
  stopping = false;
  private clients = 0;
  private requests = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly idleMs = 1000 * (Number(process.env.OFFSHOOT_IDLE_SECONDS) || DEFAULT_IDLE_SECONDS);

  constructor(
    private readonly core: Core,
    private readonly claim: Claim,
  ) {
    this.awaitIdleness();
  }

  /** Whether ending now would interrupt nothing but the `own` clients and requests that are asking. */
  isIdle(own = 0): boolean {
    return this.clients <= own && this.requests <= own && !this.core.busy;
  }

  clientJoined(): void {
    this.clients++;
    clearTimeout(this.timer);
  }

  clientLeft(): void {
    if (--this.clients === 0) this.awaitIdleness();
  }

  /** A request goes on after its client has left. */
  async during<T>(request: () => T | Promise<T>): Promise<T> {
    this.requests++;
    try {
      return await request();
    } finally {
      this.requests--;
    }
  }

  /** The socket listens to the very end, so that no successor starts while this process can still write. */
  stop(why: string): void {
    if (this.stopping) return;
    this.stopping = true;
    log(`Stopping: ${why}`);
    void Promise.race([this.core.close(), sleep(CLOSE_LIMIT_MS)])
      .catch((error: unknown) => log('Could not close cleanly', error))
      .then(() => sleep(1)) // lets the last answers out
      .then(() => this.claim.release())
      .finally(() => process.exit(0));
  }

  private awaitIdleness(): void {
    const wasIdle = this.isIdle();
    this.timer = setTimeout(() => (wasIdle && this.isIdle() ? this.stop('no client and no run') : this.awaitIdleness()), this.idleMs);
  }
}
