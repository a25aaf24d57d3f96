import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './dist';
import { read } from './folders';
import type { RunningBackend } from './running-backend';

/** Runs the shell examples of a page of the manual as one script, which stops at the first failure. */
export function runExamples(page: string, backend: RunningBackend, cwd: string, env: Record<string, string> = {}) {
  const examples = [...read(ROOT, page).matchAll(/^```sh\n(.*?)^```/gms)].map(([, script]) => script);
  const script = ['set -eo pipefail', 'offshoot() { node "$CLI" "$@"; }', ...examples].join('\n');
  return promisify(execFile)('bash', ['-c', script], { cwd, env: { ...backend.env, ...env, CLI: join(backend.dist, 'cli.js') } });
}
