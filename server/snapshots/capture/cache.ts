import { readFile } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import { isAbsent, writeWhole } from '../../system/files';
import { log } from '../../system/log';
import { releaseMemorySoon } from '../../system/memory';
import type { FolderState } from './state';

// A folder's stamps, kept so that a new backend need not hash it again. Losing the file costs only time.
const VERSION = 1;

export async function saveState(file: string, state: FolderState): Promise<void> {
  const bytes = serialize({ version: VERSION, state });
  if (bytes.length > 2 ** 20) releaseMemorySoon();
  await writeWhole(file, bytes);
}

export async function loadState(file: string): Promise<FolderState | undefined> {
  try {
    const { version, state } = deserialize(await readFile(file)) as { version: number; state: FolderState };
    return version === VERSION ? state : undefined;
  } catch (error) {
    if (!isAbsent(error)) log(`Ignoring the unreadable cache ${file}`, error);
    return undefined;
  }
}
