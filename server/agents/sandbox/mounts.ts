import { realpathSync } from 'node:fs';
import { ifPresent } from '../../system/files';

/** The real paths of those that exist. Bubblewrap cannot mount through a link. */
export function existing(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => ifPresent(() => realpathSync.native(path)) ?? []))];
}

export function readOnly(paths: string[]): string[] {
  return existing(paths).flatMap((path) => ['--ro-bind', path, path]);
}

export function writable(paths: string[]): string[] {
  return existing(paths).flatMap((path) => ['--bind', path, path]);
}
