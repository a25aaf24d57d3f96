import { parseArgs } from 'node:util';
import { soakHistories } from './histories';
import { soakSteps } from './steps';
import { bundle } from '../../scripts/lib/bundle';
import { main } from '../../scripts/lib/main';

const USAGE = 'Usage: npm run soak -- [histories] [steps] [--operations N] [--kills N] [--seed N] [--minutes N]';

main(async () => {
  const option = (fallback: number): { type: 'string'; default: string } => ({ type: 'string', default: String(fallback) });
  const options = { operations: option(10_000), kills: option(500), seed: option(Date.now() % 1_000_000), minutes: option(60) };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [operations, kills, seed, minutes] = [Number(values.operations), Number(values.kills), Number(values.seed), Number(values.minutes)];
  const deadline = Date.now() + minutes * 60_000;
  const parts = { histories: () => soakHistories({ operations, kills, seed, deadline }), steps: () => soakSteps(deadline) };
  if (![operations, kills, seed, minutes].every((value) => value >= 0) || !positionals.every((name) => Object.hasOwn(parts, name)))
    throw new Error(USAGE);
  if (process.platform !== 'linux') throw new Error('The soak reads /proc, so it runs only on Linux.');

  await bundle(['backend', 'workers']);
  for (const [name, run] of Object.entries(parts)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const startedAt = Date.now();
    const { figures, failures } = await run();
    console.log(`${name} (seed ${seed}, ${Math.round((Date.now() - startedAt) / 1000)} s):`, figures);
    console.log([...failures, `${failures.length} failures`].join('\n\n'));
    if (failures.length > 0) process.exitCode = 1;
  }
});
