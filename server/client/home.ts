import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Which backend to reach, and how to start it. */
export interface Target {
  /** The folder that holds this client's `backend.js` and `build.json`. */
  dist: string;
  /** Names the home, and is the environment of a backend that this client starts. Default: the process's. */
  env?: NodeJS.ProcessEnv;
}

export function homeOf({ env = process.env }: Pick<Target, 'env'> = {}): string {
  const named = env.OFFSHOOT_HOME;
  return named ? resolve(named.replace(/^~(?=$|[\\/])/, homedir)) : join(homedir(), '.offshoot');
}
