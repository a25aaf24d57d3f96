import { statfsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { bundlePath } from '../../system/bundle';
import { log } from '../../system/log';
import type { WatchCommand, WatchReply, WatchReport } from './messages';

/** File systems on which every change passes through this kernel: ext, XFS, Btrfs, tmpfs, overlay, ZFS, F2FS, bcachefs. */
const LOCAL_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e]);

/** Why changes in this folder must be found by scanning, or undefined when it can be watched. */
export function whyNotWatchable(root: string): string | undefined {
  if (process.env.OFFSHOOT_WATCH === 'off') return 'OFFSHOOT_WATCH is off';
  if (process.platform !== 'linux') return 'the watcher is used on Linux only';
  return LOCAL_FILE_SYSTEMS.has(statfsSync(root).type) ? undefined : 'the folder is not on a local file system';
}

export interface Watch {
  /** Resolves once the folders are watched. List them only then. */
  add(paths: string[]): Promise<unknown>;
  retire(paths: string[]): Promise<unknown>;
  /** What changed up to this moment, since the last drain. */
  drain(): Promise<WatchReport>;
  close(): Promise<unknown>;
}

/** Watches any number of folders from one worker. */
export class Watcher {
  private worker?: Worker;
  private failure?: string;
  private readonly waiting = new Map<number, (report: WatchReport) => void>();
  private readonly listeners = new Map<number, () => void>();
  private serial = 0;

  constructor(private readonly cookieDir: string) {}

  /** `onActivity` is called at the first event after each drain. */
  watch(root: string, onActivity: () => void): Watch {
    const folder = this.serial++;
    this.listeners.set(folder, onActivity);
    return {
      add: (paths) => this.send({ type: 'watch', folder, root, paths }),
      retire: (paths) => this.send({ type: 'retire', folder, paths }),
      drain: () => this.send({ type: 'drain', folder }),
      close: () => {
        this.listeners.delete(folder);
        return this.send({ type: 'close', folder });
      },
    };
  }

  async close(): Promise<void> {
    this.fail('the watcher was closed');
    await this.worker?.terminate();
  }

  private send(command: WatchCommand): Promise<WatchReport> {
    if (this.failure) return Promise.resolve({ paths: [], doubt: true, failure: this.failure });
    const ticket = this.serial++;
    (this.worker ??= this.start()).postMessage({ ...command, ticket });
    return new Promise((resolve) => this.waiting.set(ticket, resolve));
  }

  private start(): Worker {
    const worker = new Worker(bundlePath('watch-worker.js'), {
      workerData: { cookieDir: this.cookieDir },
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    worker.on('error', (error) => {
      log('The watcher failed, so folders will be scanned', error);
      this.fail(error.message);
    });
    worker.on('message', (reply: WatchReply) => {
      if ('active' in reply) return this.listeners.get(reply.active)?.();
      this.waiting.get(reply.ticket)?.(reply.report);
      this.waiting.delete(reply.ticket);
    });
    return worker;
  }

  private fail(failure: string): void {
    this.failure = failure;
    for (const resolve of this.waiting.values()) resolve({ paths: [], doubt: true, failure });
    this.waiting.clear();
  }
}
