import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningBackend } from '../support/running-backend';

export async function timed<T>(work: () => Promise<T>): Promise<[number, T]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

export function quantile(samples: number[], share: number) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return sorted[Math.floor(at)] + (sorted[Math.ceil(at)] - sorted[Math.floor(at)]) * (at % 1);
}

export const median = (samples: number[]) => quantile(samples, 0.5);
export const figure = (value: number) => (value < 10 ? value.toFixed(1) : Math.round(value).toLocaleString('en'));
/** The median, and the middle half of the samples. */
export const spread = (samples: number[]) =>
  `${figure(median(samples))} (${figure(quantile(samples, 0.25))}–${figure(quantile(samples, 0.75))})`;

/** Times `step` several times. It gets a function with which to time only its own part. */
export async function sample(rounds: number, step: (time: <T>(work: () => Promise<T>) => Promise<T>, round: number) => Promise<unknown>) {
  const samples: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await step(async (work) => {
      const [ms, result] = await timed(work);
      samples.push(ms);
      return result;
    }, round);
  }
  return samples;
}

export function table(title: string, rows: string[][]) {
  const [head, ...body] = rows.map((row) => `| ${row.join(' | ')} |`);
  console.log(['', `### ${title}`, '', head, `|${' --- |'.repeat(rows[0].length)}`, ...body].join('\n'));
}

export function edit(tree: string, files: string[], text: string) {
  for (const file of files) appendFileSync(join(tree, file), `${text}\n`);
}

/** Lets the backend's background work end, so that it slows down neither the next peer nor the next sample. */
export async function quiet(backend: RunningBackend) {
  await backend.call('backend/settle', {});
  await sleep(250);
}

export const megabytesOf = (pid: number) =>
  (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) / 1000) * 1.024;
export const kilobytesIn = (path: string) => Number.parseInt(execFileSync('du', ['-sk', path], { encoding: 'utf8' })) * 1.024;

/** Milliseconds of processor time so far. Linux only. */
export function cpuOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}
