import { closeSync, fdatasync, lstatSync, openSync, readFileSync, type PathLike, type Stats } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { randomBytes } from 'node:crypto';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import { ancestorsOf, onDisk } from './paths';

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
}

export function isAbsent(error: unknown): boolean {
  return hasCode(error, 'ENOENT', 'ENOTDIR');
}

/** The path is there, but cannot be read: for its permissions, its length, or another program's lock. */
export function isDenied(error: unknown): boolean {
  return hasCode(error, 'EACCES', 'EPERM', 'EBUSY', 'ENAMETOOLONG');
}

/** Undefined only for a path that is not there; any other failure is thrown. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

export function statIfPresent(path: PathLike): Stats | undefined {
  return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** Whether only real folders lie above the path. */
export function isReachable(root: string, path: string): boolean {
  return ancestorsOf(path).every((folder) => statIfPresent(onDisk(root, folder))?.isDirectory());
}

export function readTextIfPresent(path: PathLike): string | undefined {
  return ifPresent(() => readFileSync(path, 'utf8'));
}

/** True for the folder itself too. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function randomId(): string {
  return randomBytes(4).toString('hex');
}

const syncDescriptor = promisify(fdatasync);

export async function syncAndClose(descriptor: number): Promise<void> {
  try {
    await syncDescriptor(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export async function syncFolder(path: PathLike): Promise<void> {
  if (process.platform === 'win32') return; // it cannot open a folder, and NTFS journals names
  try {
    await syncAndClose(openSync(path, 'r'));
  } catch (error) {
    if (!isAbsent(error) && !hasCode(error, 'EINVAL', 'ENOTSUP')) throw error;
  }
}

/** Replaces a file whole and durably. */
export async function writeWhole(path: string, content: string | Uint8Array, mode = 0o600): Promise<void> {
  const temporary = `${path}.${randomId()}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  try {
    const file = await open(temporary, 'wx', mode);
    try {
      await file.writeFile(content);
      await file.datasync();
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}
