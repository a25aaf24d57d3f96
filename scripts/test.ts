import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './lib/bundle';
import { main } from './lib/main';
import { getBrowser, getCodeServer } from './lib/programs';
import { packageExtension } from './lib/vsix';

// Arguments go to vitest: `npm test -- --project core`, or `npm test -- restore`.
main(async () => {
  getCodeServer();
  getBrowser();
  await packageExtension();
  const { status } = spawnSync(process.execPath, [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', ...process.argv.slice(2)], {
    cwd: ROOT,
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
});
