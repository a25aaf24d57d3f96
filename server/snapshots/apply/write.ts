import { closeSync, fchmodSync, fchownSync, openSync, symlinkSync, writeFileSync } from 'node:fs';
import { syncAndClose } from '../../system/files';
import { EXECUTABLE, LINK, type Entry } from '../listing';
import type { Objects } from '../objects';

export interface WriteOptions {
  /** Default: what the entry and the umask give. */
  permissions?: number;
  owner?: { uid: number; gid: number };
  durable?: boolean;
}

/** Creates a file or link from the store. It fails if the path exists. */
export async function writeEntry(
  objects: Objects,
  entry: Entry,
  path: string | Buffer,
  { permissions, owner, durable }: WriteOptions = {},
): Promise<void> {
  if (entry.mode === LINK) return symlinkSync(await objects.read(entry.id), path);
  const descriptor = openSync(path, 'wx', permissions ?? (entry.mode === EXECUTABLE ? 0o777 : 0o666));
  try {
    await objects.stream(entry.id, (chunk) => writeFileSync(descriptor, chunk));
    if (owner) keepOwner(descriptor, owner);
    if (permissions !== undefined) fchmodSync(descriptor, permissions);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  if (durable) await syncAndClose(descriptor);
  else closeSync(descriptor);
}

function keepOwner(descriptor: number, { uid, gid }: { uid: number; gid: number }): void {
  try {
    fchownSync(descriptor, uid, gid);
  } catch {
    // only root may give a file away
  }
}
