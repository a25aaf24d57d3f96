import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningBackend } from '../support/running-backend';
import { cpuOf, edit, figure, kilobytesIn, median, megabytesOf, quiet, timed } from './measure';
import type { BenchProject } from './projects';
import { startThread } from './versus';

/** Long enough for the backend to give back what it needed only for the work. */
const IDLE_MS = 12_000;
const FURTHER = 4;

/** What the races leave out: the first thread, memory, disk and background work. `backend` must not have started yet. */
export async function costs(backend: RunningBackend, project: BenchProject) {
  const rows: [string, string][] = [];
  const settle = async () => (await timed(() => backend.call('backend/settle', {})))[0];
  execFileSync('sync');
  const [firstMs, first] = await timed(() => startThread(backend, project));
  rows.push(['First thread, backend not yet running', `${figure(firstMs)} ms`]);
  rows.push(['Background after the first thread (spare, confirming ids)', `${figure(await settle())} ms`]);
  const store = join(backend.home, 'projects', readdirSync(join(backend.home, 'projects'))[0], 'store');
  const [{ storeBytes, spares }] = (await backend.call('storage/report', {})).projects;
  rows.push(['Disk: a spare tree', `${figure(spares[0].bytes / 1e6)} MB`], ['Disk: the store, unshared', `${figure(storeBytes / 1e6)} MB`]);

  await sleep(IDLE_MS);
  const alone = megabytesOf(backend.pid);
  const cpu = cpuOf(backend.pid);
  await sleep(5000);
  rows.push(['Idle processor time in 5 s', `${cpuOf(backend.pid) - cpu} ms`], ['Memory, one thread and a spare', `${figure(alone)} MB`]);

  const [more, building, emptying]: [string[], number[], number[]] = [[], [], []];
  while (more.length < FURTHER) {
    more.push((await startThread(backend, project)).id);
    building.push(await settle());
  }
  await sleep(IDLE_MS);
  rows.push(['Memory, each further thread', `${figure(Math.max(0, megabytesOf(backend.pid) - alone) / FURTHER)} MB`]);
  for (const thread of more) {
    await backend.call('thread/delete', { thread });
    emptying.push(await settle());
  }
  rows.push(
    ['Background: building a spare', `${figure(median(building))} ms`],
    ['Background: emptying the trash and compacting', `${figure(median(emptying))} ms`],
  );

  const growth: number[] = [];
  for (let round = 0; round < 15; round++) {
    const before = kilobytesIn(store);
    edit(first.tree.path, project.pick(round), 'growth');
    await backend.call('snapshot/take', { thread: first.id });
    growth.push(kilobytesIn(store) - before);
  }
  rows.push(['Store growth for a 5-file snapshot', `${figure(median(growth))} kB`]);
  await backend.call('thread/delete', {
    thread: first.id,
    confirm: (await backend.call('thread/deletePreview', { thread: first.id })).token,
  });
  await quiet(backend);
  return rows;
}
