import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent } from '../../server/system/files';
import { RunningBackend, type BackendOptions } from '../support/running-backend';

/**
 * `EIO` fails one step, and `ENOSPC` every step that needs space from then on. `save` is the user saving a file just then.
 * `full` fills a small disk for real, and leaves a block more each time.
 */
export type Fault = { fault: 'kill' | 'EIO' | 'ENOSPC' | 'full' } | { fault: 'save'; file: string; content: string };

export interface Aim {
  /** It strikes at the first step that is not among these. */
  tried?: string[];
  /** A pattern that the step must match. */
  only?: string;
  /** How many steps count of those that differ only in which object is stored, or which file leaves the trash. */
  mostAlike?: number;
}

export const SMALL_DISK_BYTES = 24 * 2 ** 20;

export const failureOf = (work: () => Promise<unknown>): Promise<any> =>
  work().then(
    () => undefined,
    (thrown) => thrown,
  );

/** A backend with preload.cjs in it. */
export class FaultyBackend extends RunningBackend {
  private readonly faults = join(this.root, 'faults');

  constructor(options?: BackendOptions) {
    super(options);
    mkdirSync(this.faults);
    const preloads = ['code-cache.cjs', 'preload.cjs'].map((name) => `--require ${JSON.stringify(join(__dirname, name))}`);
    Object.assign(this.env, { FAULTS: this.faults, NODE_OPTIONS: preloads.join(' ') });
  }

  /** Runs `work` with the fault in force. `step` names where it struck, if it did. */
  async struck(fault: Fault, { tried = [], only = '', mostAlike = 1 }: Aim, work: () => Promise<unknown>) {
    if (fault.fault === 'full') return this.withFreeBlocks(tried.length, work);
    const [plan, struck] = [join(this.faults, 'plan'), join(this.faults, 'struck')];
    rmSync(struck, { force: true });
    writeFileSync(`${plan}.new`, JSON.stringify({ ...fault, tried, only, mostAlike, id: randomUUID() }));
    renameSync(`${plan}.new`, plan);
    const error = await failureOf(work);
    rmSync(plan);
    return { step: readTextIfPresent(struck), error };
  }

  private async withFreeBlocks(free: number, work: () => Promise<unknown>) {
    const { blocks, bavail, bsize } = statfsSync(this.root);
    assert.ok(blocks * bsize <= SMALL_DISK_BYTES, `${this.root} is not on a small disk of its own.`);
    const ballast = join(this.faults, 'ballast');
    writeFileSync(ballast, Buffer.alloc((bavail - free) * bsize));
    const error = await failureOf(work);
    rmSync(ballast);
    return { step: error && `${free} free blocks`, error };
  }
}
