import { join } from 'node:path';
import { OffshootError } from '../protocol/errors';
import { readTextIfPresent, writeWhole } from '../system/files';
import type { Home } from '../system/home';
import { FORMAT } from '../threads/log';

const formatFile = (home: Home): string => join(home.path, 'format');

/** An older build never opens newer data. */
export function assertReadable(home: Home): void {
  const file = formatFile(home);
  const format = Number(readTextIfPresent(file) ?? FORMAT);
  if (format > FORMAT)
    throw new OffshootError(
      'NEWER_FORMAT',
      `A newer Offshoot wrote ${home.path} (format ${format}; this one reads up to ${FORMAT}). Update Offshoot.`,
    );
  if (!(format >= 1)) throw new OffshootError('DAMAGED_DATA', `${file} should hold a format number, such as ${FORMAT}.`, { file });
}

export async function stampFormat(home: Home): Promise<void> {
  if (readTextIfPresent(formatFile(home)) === undefined) await writeWhole(formatFile(home), `${FORMAT}\n`);
}
