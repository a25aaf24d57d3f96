import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Size } from '../protocol/projects';
import { isAbsent } from '../system/files';
import { byteString } from '../system/paths';

const OUT_OF_TIME = 'Counting ran out of time. Raise limits.sizeCountSeconds to count longer.';
const BLOCK_BYTES = 512;
const SLICE_MS = 2;
const ENTRIES_PER_CLOCK_CHECK = 32;

// Asynchronous calls take several times as long as du, so counts use synchronous ones, in short slices that they all share.
let sliceEnds = 0;
let pause: Promise<void> | undefined;

function nextSlice(): Promise<void> {
  return (pause ??= setImmediate().then(() => {
    pause = undefined;
    sliceEnds = performance.now() + SLICE_MS;
  }));
}

/** Paths are latin1 strings of their bytes, so that any name can be reached. Most are ASCII, and need no Buffer. */
function fromByteString(bytes: string): string | Buffer {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1') : bytes;
}

function usage(stats: Stats): number {
  return process.platform === 'win32' ? stats.size : stats.blocks * BLOCK_BYTES;
}

/** Counts as `du` does: blocks in use, a file with several names once, links not followed. `deadline` is a `Date.now()` time. */
export async function measure(path: string, { deadline, unsharedOnly }: { deadline: number; unsharedOnly?: boolean }): Promise<Size> {
  const pending = [byteString(path)];
  const namesSeen = new Map<string, number>();
  let bytes = 0;
  let why: string | undefined;

  /** An unshared file counts at its last name: only then is it known to have none outside. */
  const countsNow = (entry: string | Buffer, { nlink, dev, ino }: Stats): boolean => {
    const file = `${dev}:${Number.isSafeInteger(ino) ? ino : lstatSync(entry, { bigint: true }).ino}`;
    const names = (namesSeen.get(file) ?? 0) + 1;
    namesSeen.set(file, names);
    return names === (unsharedOnly ? nlink : 1);
  };

  for (let visited = 0, next = pending.pop(); next !== undefined; next = pending.pop(), visited++) {
    if (visited % ENTRIES_PER_CLOCK_CHECK === 0 && performance.now() > sliceEnds) await nextSlice();
    try {
      const entry = fromByteString(next);
      const stats = lstatSync(entry);
      const folder = stats.isDirectory();
      if (folder || stats.nlink < 2 || countsNow(entry, stats)) bytes += usage(stats);
      if (folder) for (const name of readdirSync(entry, 'latin1')) pending.push(next + sep + name);
    } catch (error) {
      if (!isAbsent(error)) why ??= `Part of it cannot be read (${(error as Error).message}).`;
    }
    if (visited % ENTRIES_PER_CLOCK_CHECK === 0 && pending.length > 0 && Date.now() >= deadline) {
      why = OUT_OF_TIME;
      break;
    }
  }
  return why ? { bytes, atLeast: true, cutShort: 1, why } : { bytes, atLeast: false, cutShort: 0 };
}

export function sum(sizes: Size[]): Size {
  const bytes = sizes.reduce((total, size) => total + size.bytes, 0);
  const cutShort = sizes.reduce((total, size) => total + size.cutShort, 0);
  const why = sizes.find((size) => size.atLeast)?.why;
  return { bytes, atLeast: cutShort > 0, cutShort, ...(why ? { why } : {}) };
}
