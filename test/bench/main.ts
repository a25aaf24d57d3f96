import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { main } from '../../scripts/lib/main';
import { packageExtension } from '../../scripts/lib/vsix';
import { RunningBackend } from '../support/running-backend';
import { chart } from './chart';
import { costs } from './costs';
import { clicks, crowdedViews } from './editor';
import { interfaces } from './interfaces';
import { figure, median, spread, table } from './measure';
import { CACHE, checkOut, SIZES, type BenchProject } from './projects';
import { gitSync } from './recipes';
import { scale } from './scale';
import { openPeers, raceEdits, raceTrees, type Race } from './versus';

const PARTS = ['costs', 'edits', 'trees', 'interfaces', 'editor', 'scale', 'crowds'];

async function withBackend<T>(env: Record<string, string>, work: (backend: RunningBackend) => Promise<T>) {
  const backend = new RunningBackend({ env: { OFFSHOOT_IDLE_SECONDS: '3600', ...env } });
  try {
    return await work(backend);
  } finally {
    await backend.dispose();
  }
}

async function benchProject(backend: RunningBackend, project: BenchProject, parts: string[]) {
  const title = `${project.label}, ${project.count.toLocaleString('en')} files`;
  const races: Race[] = [];
  const extras: string[][] = parts.includes('costs') ? await costs(backend, project) : [];
  if (parts.includes('trees')) {
    const trees = await raceTrees(backend, project, backend.root, project.count > 50_000 ? 3 : project.count > 5000 ? 5 : 9);
    races.push(...trees.races);
    extras.push(["A new tree's first git status", `${figure(median(trees.firstStatus))} ms`]);
  }
  if (parts.includes('edits')) {
    const peers = await openPeers(project, backend.root);
    races.unshift(...(await withBackend({ OFFSHOOT_WATCH: 'off' }, (scanning) => raceEdits(backend, project, peers, scanning, 15))));
  }
  const rows = races.map(({ operation, offshoot, peer, fastest }) => [
    operation,
    spread(offshoot),
    `${spread(fastest)} ${peer}`,
    `${(median(fastest) / median(offshoot)).toFixed(1)}×`,
  ]);
  if (rows.length > 0) table(title, [['Operation', 'Offshoot, ms', 'Fastest recipe, ms', 'Ratio'], ...rows]);
  if (rows.length > 0)
    writeFileSync(
      join(CACHE, `${project.label}.svg`),
      chart(`Time on ${project.count.toLocaleString('en')} files (shorter is better)`, races),
    );
  if (extras.length > 0) table(`${title}: costs`, [['What', 'Figure'], ...extras]);
  if (parts.includes('interfaces')) table(`${title}: interfaces, ms`, await interfaces(backend, project));
  if (parts.includes('editor')) table(`${title}: click to paint in VS Code, ms`, await clicks(project));
}

async function bench(args: string[]) {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { only: { type: 'string', default: PARTS.join() } } });
  const parts = values.only.split(',');
  const unknown = parts.find((part) => !PARTS.includes(part));
  if (unknown) throw new Error(`There is no part "${unknown}". Choose from: ${PARTS.join(', ')}.`);
  await packageExtension();
  mkdirSync(CACHE, { recursive: true });
  const machine = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, ${process.platform}`;
  console.log(
    `${machine}, Node ${process.versions.node}, ${gitSync('.', ['version']).toString().trim()}. Medians, with the middle half of the samples.`,
  );

  for (const what of parts.every((part) => ['scale', 'crowds'].includes(part)) ? [] : positionals.length > 0 ? positionals : SIZES) {
    console.error(`${what}…`);
    await withBackend({}, async (backend) => {
      const project = await checkOut(what, backend.root);
      await benchProject(backend, project, parts);
    });
  }
  if (parts.includes('scale') && positionals.length === 0) {
    table('Ten times the job', await scale((work) => withBackend({}, work)));
  }
  if (parts.includes('crowds') && positionals.length === 0)
    table('Crowded views in VS Code, click to first paint, ms', await crowdedViews());
}

main(() => bench(process.argv.slice(2)));
