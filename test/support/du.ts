import { execFileSync } from 'node:child_process';

/** What `du` counts, in bytes. */
export const du = (path: string) => parseInt(execFileSync('du', ['-sk', path], { encoding: 'utf8' })) * 1024;
