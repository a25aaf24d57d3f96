import { join } from 'node:path';

/** The folder of the running build. The bundler defines it. */
declare const BUNDLE_DIR: string;

/** Another entry point of the running build, such as a worker. */
export function bundlePath(name: string): string {
  return join(BUNDLE_DIR, name);
}
