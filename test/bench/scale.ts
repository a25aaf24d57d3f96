import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunningBackend } from '../support/running-backend';
import { edit, figure, quiet, timed } from './measure';
import { checkOut, type BenchProject } from './projects';
import { startThread } from './versus';

type Timings = Record<string, number>;
const ms = async (work: () => Promise<unknown>) => (await timed(work))[0];

export async function longThread(backend: Pick<RunningBackend, 'call'>, thread: string, prompts: number) {
  for (let prompt = 0; prompt < prompts; prompt++) await backend.call('run/ask', { thread, text: `seq 20; echo ${prompt} > count.txt` });
}

const JOBS: {
  name: string;
  project: string;
  size: number;
  run(backend: RunningBackend, project: BenchProject, size: number): Promise<Timings>;
}[] = [
  {
    name: 'changed files',
    project: 'medium',
    size: 500,
    async run(backend, project, size) {
      const { id: thread, tree } = await startThread(backend, project);
      await quiet(backend);
      const { id: snapshot } = await backend.call('snapshot/take', { thread });
      edit(tree.path, project.pick(0, size), 'an edit');
      const timings = {
        snapshot: await ms(() => backend.call('snapshot/take', { thread })),
        list: await ms(() => backend.call('changeset/get', { thread })),
        restore: await ms(() => backend.call('snapshot/restore', { thread, to: { snapshot } })),
      };
      await backend.call('snapshot/restore', { thread, to: { undo: true } });
      return { ...timings, land: await ms(() => backend.call('changeset/land', { thread })) };
    },
  },
  {
    name: 'prompts',
    project: 'small',
    size: 100,
    async run(backend, project, size) {
      const { id: thread } = await startThread(backend, project);
      return {
        'run them': await ms(() => longThread(backend, thread, size)),
        open: await ms(() => backend.call('thread/get', { thread })),
        fork: await ms(() => backend.call('thread/fork', { thread })),
      };
    },
  },
  {
    name: 'threads',
    project: 'small',
    size: 5,
    async run(backend, project, size) {
      const make = async () => {
        for (let made = 0; made < size; made++) {
          const { id: thread } = await startThread(backend, project);
          await backend.call('run/ask', { thread, text: 'echo mine > shared.txt' });
        }
      };
      return {
        'make and run': await ms(make),
        list: await ms(() => backend.call('thread/list', {})),
        'all changesets': await ms(() => backend.call('changeset/list', {})),
        storage: await ms(() => backend.call('storage/report', {})),
      };
    },
  },
  {
    name: 'MiB in one file',
    project: 'small',
    size: 10,
    async run(backend, project, size) {
      const { id: thread, tree } = await startThread(backend, project);
      writeFileSync(join(tree.path, 'large.bin'), randomBytes(size * 2 ** 20));
      return {
        snapshot: await ms(() => backend.call('snapshot/take', { thread })),
        land: await ms(() => backend.call('changeset/land', { thread })),
      };
    },
  },
];

/** Each job at its usual size and at ten times that, in a new backend. */
export async function scale(withBackend: <T>(work: (backend: RunningBackend) => Promise<T>) => Promise<T>) {
  const rows = [['Job', 'Step', 'Usual', 'Ten times', 'Growth']];
  for (const { name, project, size, run } of JOBS) {
    console.error(`${name}…`);
    const measured = (count: number) =>
      withBackend(async (backend) => {
        const timings = await run(backend, await checkOut(project, backend.root), count);
        const peak = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${backend.pid}/status`, 'utf8'))?.[1]) * 0.001024;
        return [...Object.entries(timings).map(([step, value]) => [`${step}, ms`, value]), ['peak memory, MB', peak]] as [string, number][];
      });
    const [usual, large] = [await measured(size), await measured(size * 10)];
    usual.forEach(([step, value], row) => {
      const job = row === 0 ? `${size} and ${(size * 10).toLocaleString('en')} ${name}` : '';
      rows.push([job, step, figure(value), figure(large[row][1]), `${(large[row][1] / value).toFixed(1)}×`]);
    });
  }
  return rows;
}
