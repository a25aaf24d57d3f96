import { randomBytes } from 'node:crypto';
import { rmSync, statfsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { statIfPresent } from '../system/files';
import type { Home } from '../system/home';
import type { Context } from '../threads/context';

// People delete threads when the disk is full, and deleting safely takes a few small writes. This file keeps room for them.
const RESERVE_BYTES = 2 ** 20;
const DELAY_MS = 2000;

const reserveFile = (home: Home): string => join(home.run, 'reserve');

function freeBytes(home: Home): number {
  const { bavail, bsize } = statfsSync(home.path);
  return bavail * bsize;
}

export function keepReserveSoon({ home, background }: Context): void {
  background.soon('keep room for deleting', DELAY_MS, async () => {
    const isWhole = statIfPresent(reserveFile(home))?.size === RESERVE_BYTES;
    // Random, since a file system that compresses would store zeros in no room at all.
    if (!isWhole && freeBytes(home) > 2 * RESERVE_BYTES) await writeFile(reserveFile(home), randomBytes(RESERVE_BYTES));
  });
}

export function drawOnReserve(context: Context): void {
  if (freeBytes(context.home) >= RESERVE_BYTES) return;
  rmSync(reserveFile(context.home), { force: true });
  keepReserveSoon(context);
}
