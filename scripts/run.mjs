// Runs a TypeScript file, installing the dependencies first in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
if (!existsSync(`${root}node_modules/tsx`)) {
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts', { cwd: root, stdio: 'inherit', shell: true });
  if (status !== 0) process.exit(status ?? 1);
}

const [file] = process.argv.splice(2, 1);
const require = createRequire(import.meta.url);
require('tsx/cjs');
require(`${root}${file}`);
