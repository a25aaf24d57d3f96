import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { readOwner } from '../../server/protocol/socket';
import { RunningBackend } from '../support/running-backend';
import { anyAction } from './actions';
import { failureOf } from './faulty-backend';
import { History, HISTORY_CONFIG } from './history';
import { assertNoOrphans } from './inspect';
import { processesIn, usageOf } from './usage';

export interface Targets {
  operations: number;
  kills: number;
  seed: number;
  deadline: number;
}

const CLIENTS = 4;
const ACTIONS_EACH = 100;
const LONGEST_LIFE_MS = 1200;
/** Git's helper processes end after 20 idle seconds. */
const REST_MS = 22_000;
const MOST = { memory: 400, handles: 500, children: 120 };
const MOST_AT_REST = { handles: 60, children: 0 };

class Soak {
  readonly backend = new RunningBackend({ config: HISTORY_CONFIG, env: { OFFSHOOT_IDLE_SECONDS: '600' } });
  readonly counts = { done: 0, refused: 0, cutOff: 0, kills: 0 };
  readonly failures: string[] = [];
  readonly backends = new Set<number>();
  private rounds = 0;
  private lastKilled?: string;

  constructor(private readonly seed: number) {}

  get operations() {
    return this.counts.done + this.counts.refused + this.counts.cutOff;
  }

  /** Several clients play a history each, while a window looks on and `meanwhile` repeats. */
  async round(meanwhile: () => Promise<unknown>) {
    const { backend } = this;
    const histories = Array.from({ length: CLIENTS }, () => new History(backend, async () => undefined));
    let isOver = false;
    const repeat = async (step: () => Promise<unknown>) => {
      while (!isOver) await step().catch((error: Error) => this.failures.push(error.message));
    };
    const others = [repeat(meanwhile), repeat(() => this.lookOn(histories))];
    const playing = histories.map((history, client) => {
      const seed = this.seed + this.rounds * CLIENTS + client;
      const actions = fc.sample(
        anyAction.filter(({ kind }) => kind !== 'restart'),
        { seed, numRuns: ACTIONS_EACH, unbiased: true },
      );
      return history.play(actions).catch((error: Error) => this.fail(`Seed ${seed}: ${error.message}`));
    });
    await Promise.all(playing);
    isOver = true;
    await Promise.all(others);
    // The last kill may still be under way.
    while ((await failureOf(() => backend.call('backend/settle', {})))?.code === 'BACKEND_UNAVAILABLE') await sleep(50);
    for (const { counts, project } of histories) {
      for (const outcome of ['done', 'refused', 'cutOff'] as const) this.counts[outcome] += counts[outcome];
      await assertNoOrphans(backend, project).catch((error: Error) => this.fail(error.message));
    }
    this.backends.add(backend.pid);
    console.log(`Round ${++this.rounds}: ${this.operations} operations, ${this.counts.kills} kills`, JSON.stringify(usageOf(backend.pid)));
  }

  /** A backend has the home from before its recovery, so some kills fall into that. */
  async killSoon() {
    const owner = readOwner(this.backend.home)?.owner;
    if (!owner || owner.token === this.lastKilled) return sleep(10);
    this.backends.add(owner.pid);
    await sleep(Math.random() * LONGEST_LIFE_MS);
    process.kill(owner.pid, 'SIGKILL');
    this.lastKilled = owner.token;
    this.counts.kills++;
  }

  private fail(message: string) {
    console.error(message);
    this.failures.push(message);
  }

  /** What the rail and the Storage page ask, on the threads that others are changing. */
  private async lookOn(histories: History[]) {
    try {
      const window = await this.backend.connect({ answers: 'all' });
      try {
        for (const { project } of histories) await window.call('changeset/list', { project }).then(() => sleep(100));
        await window.call('storage/report', { project: histories[Math.floor(Math.random() * CLIENTS)]!.project });
      } finally {
        window.close();
      }
    } catch (error: any) {
      if (error.code !== 'BACKEND_UNAVAILABLE')
        throw new Error(`A window that only looked got ${error.code}: ${error.message}`, { cause: error });
    }
  }
}

/** A third of the operations run on one backend, since a kill would hide a leak. The rest run under kills. */
export async function soakHistories({ operations, kills, seed, deadline }: Targets) {
  const soak = new Soak(seed);
  const { backend, failures, counts } = soak;
  const peak = { memory: 0, handles: 0, children: 0 };
  const watch = async () => {
    const now = usageOf(backend.pid);
    for (const what of ['memory', 'handles', 'children'] as const) peak[what] = Math.max(peak[what], now[what]);
    await sleep(500);
  };
  const check = (figures: Record<string, number>, most: Record<string, number>) =>
    Object.keys(most).forEach(
      (what) => figures[what]! > most[what]! && failures.push(`The backend's ${what} reached ${figures[what]}; the most is ${most[what]}.`),
    );
  try {
    await backend.start();
    while (soak.operations < operations / 3 && Date.now() < deadline) await soak.round(watch);
    const calm = soak.operations;
    await sleep(REST_MS);
    const atRest = usageOf(backend.pid);
    check(peak, MOST);
    check(atRest, MOST_AT_REST);

    // A backend needs time to recover, so kills keep pace with the operations rather than running far ahead of their target.
    const killOrWait = () =>
      counts.kills < kills * ((soak.operations + CLIENTS * ACTIONS_EACH - calm) / Math.max(1, operations - calm))
        ? soak.killSoon()
        : sleep(100);
    while ((soak.operations < operations || counts.kills < kills) && Date.now() < deadline) await soak.round(killOrWait);
    assert.ok(
      soak.operations >= operations && counts.kills >= kills,
      `Time ran out after ${soak.operations} operations and ${counts.kills} kills.`,
    );
    await backend.stop();
    await sleep(1000);
    const strays = processesIn(soak.backends).length;
    if (strays > 0) failures.push(`${strays} processes outlived their backends.`);
    failures.push(...(backend.log.match(/^.*(Uncaught|Unhandled|Could not recover).*$/gm) ?? []));
    return { figures: { operations: soak.operations, ...counts, calm, peak, atRest, strays }, failures };
  } finally {
    await backend.dispose();
  }
}
