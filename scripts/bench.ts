import { join } from 'node:path';
import { bundle, ROOT } from './lib/bundle';
import { main } from './lib/main';
import { run } from './lib/programs';

main(async () => {
  await bundle();
  run(process.execPath, ['--import', 'tsx', join(ROOT, 'test/bench/main.ts'), ...process.argv.slice(2)], { cwd: ROOT });
});
