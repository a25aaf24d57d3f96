import type { Item } from '../protocol/transcript';
import type { RunHost } from './agent';

const BATCH_MS = 30;

/** A run's output, with appended text sent in batches so that a fast agent does not cost a log entry for each word. */
export class Stream {
  private pending?: { append: string; text: string };
  private timer?: NodeJS.Timeout;

  constructor(private readonly host: Pick<RunHost, 'output'>) {}

  put(item: Item): void {
    this.flush();
    this.host.output({ item });
  }

  append(id: string, text: string): void {
    if (!text) return;
    if (this.pending?.append !== id) this.flush();
    this.pending = { append: id, text: (this.pending?.text ?? '') + text };
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    const { pending } = this;
    clearTimeout(this.timer);
    this.timer = this.pending = undefined;
    if (pending) this.host.output(pending);
  }
}
