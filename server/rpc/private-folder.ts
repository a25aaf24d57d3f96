import { chmodSync, lstatSync, mkdirSync } from 'node:fs';
import { OffshootError } from '../protocol/errors';

const STICKY = 0o1000;

/** Makes a folder that only its user can enter. The umask stays as it is, since it would reach landed files. */
export function makePrivate(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  if (!process.getuid) return; // on Windows a user's profile is private already
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid() || stats.mode & STICKY) {
    throw new OffshootError(
      'BACKEND_UNAVAILABLE',
      `${path} is not a folder of your own, so Offshoot cannot keep it private. Set OFFSHOOT_HOME to one that is.`,
    );
  }
  if ((stats.mode & 0o777) !== 0o700) chmodSync(path, 0o700);
}
