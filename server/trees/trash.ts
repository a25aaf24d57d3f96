import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { toErrorBody } from '../protocol/errors';
import type { StorageReport } from '../protocol/projects';
import { onWorkers } from '../snapshots/disk/pool';
import type { Background } from '../system/background';
import { ifPresent, randomId } from '../system/files';
import { log } from '../system/log';
import { Queue } from '../system/queue';

/** Time for the watchers of what was thrown away to close, so that its removal floods no event queue. */
const DELAY_MS = 300;

/** Takes a folder away at once, and removes it in the background. */
export class Trash {
  stuck: StorageReport['stuck'] = [];
  private readonly retries = new Map<string, () => Promise<void>>();
  private readonly queue = new Queue();

  constructor(
    private readonly folder: string,
    private readonly background: Background,
    private readonly onEmptied: () => void,
  ) {}

  put(path: string): void {
    mkdirSync(this.folder, { recursive: true });
    ifPresent(() => renameSync(path, join(this.folder, `${basename(path)}-${randomId()}`)));
    this.emptySoon();
  }

  /** Runs a job that clears a tree away, and never fails: the tree is listed as stuck until a retry succeeds. */
  async insist(path: string, clear: () => Promise<void>): Promise<void> {
    await clear().catch((error: unknown) => {
      log(`Could not clear away ${path}`, error);
      this.retries.set(path, clear);
      this.stuck = [...this.stuck, { path, why: toErrorBody(error).message }];
    });
  }

  emptySoon(): void {
    this.background.soon('empty the trash', DELAY_MS, () => this.empty());
  }

  empty(): Promise<StorageReport['stuck']> {
    return this.queue.run(async () => {
      const unmoved: StorageReport['stuck'] = [];
      for (const [path, retry] of this.retries) {
        await retry().then(
          () => this.retries.delete(path),
          (error: unknown) => unmoved.push({ path, why: toErrorBody(error).message }),
        );
      }
      const paths = (ifPresent(() => readdirSync(this.folder)) ?? []).map((name) => join(this.folder, name));
      const failures = await onWorkers('removeFolders', paths, {}, () => Infinity);
      this.stuck = [...unmoved, ...paths.flatMap((path, row) => (failures[row] ? [{ path, why: failures[row] }] : []))];
      if (paths.length > 0) this.onEmptied();
      return this.stuck;
    });
  }
}
