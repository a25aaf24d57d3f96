import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { FaultyBackend, type Aim, type Fault } from './faulty-backend';
import { assertNoOrphans, namesIn, observe, picture } from './inspect';
import { SCENARIOS, stage, type ChangeKind, type Operation, type Scenario } from './scenarios';

export interface Sweep extends Omit<Aim, 'tried'> {
  operation: Operation;
  changes: ChangeKind[];
  fault: Fault['fault'];
  /** A file that the user saves: at the step itself with the fault `save`, and otherwise between the kill and the restart. */
  saved?: string;
  /** Between the kill and the restart the user removes Offshoot's temporary files, as `git clean` would. */
  cleans?: boolean;
  /** Kills the next backends too, at each step of their recovery. */
  killsRecovery?: boolean;
  /** Restarts after each failed write too, and uses the watcher. Both cost time, and neither changes what is written. */
  thorough?: boolean;
}

const SAVED = 'saved by the user\n';
/** A delete or an archive whose check fails must keep the tree. */
const NO_SPACE = /^(DISK_FULL|WOULD_LOSE_WORK)/;
const REFUSALS = {
  EIO: /^(IO_FAILED|GIT_FAILED|WOULD_LOSE_WORK)/,
  ENOSPC: NO_SPACE,
  full: NO_SPACE,
  save: /^PATCH_CONFLICT/,
  kill: /^BACKEND_UNAVAILABLE/,
};

type State = Awaited<ReturnType<typeof observe>>;

class Sweeper {
  readonly steps: string[] = [];
  readonly recoverySteps: string[] = [];
  readonly failures: string[] = [];
  readonly backend: FaultyBackend;
  private readonly scenario: Scenario;

  constructor(private readonly sweep: Sweep) {
    this.scenario = SCENARIOS[sweep.operation];
    const config = { threads: { spares: this.scenario.withSpare ? 1 : 0 }, limits: { spareFreeBytes: 1 } };
    this.backend = new FaultyBackend({ config, env: sweep.thorough ? {} : { OFFSHOOT_WATCH: 'off' } });
    mkdirSync(join(this.backend.root, 'outside/empty'), { recursive: true });
  }

  async run() {
    const { backend, sweep } = this;
    let attempt = await this.prepare();
    const absent = await observe(backend, attempt.project);
    await attempt.operation();
    const whole = await observe(backend, attempt.project);
    assert.notDeepEqual(whole, absent);
    await backend.stop(); // which fills the code cache

    for (let isSpent = true; ;) {
      if (isSpent) attempt = await this.prepare();
      const { project, operation } = attempt;
      const fault: Fault =
        sweep.fault === 'save' ? { fault: 'save', file: join(project, sweep.saved!), content: SAVED } : { fault: sweep.fault };
      const { step, error } = await backend.struck(fault, { ...sweep, tried: this.steps }, operation);
      if (!step) {
        assert.ifError(error);
        await this.restart(project);
        return assert.deepEqual(await observe(backend, project), whole);
      }
      this.steps.push(step);
      try {
        const outcome = await this.judge(project, error, this.expected(absent), this.expected(whole));
        isSpent = outcome === 'whole' || Boolean(this.scenario.withSpare ?? sweep.saved);
      } catch (failure) {
        this.failures.push(`${step}: ${(failure as Error).message}`);
        isSpent = true;
      }
    }
  }

  private async prepare() {
    const set = stage(this.backend, this.sweep.changes);
    return { project: set.project, operation: await this.scenario.prepare(set) };
  }

  /** A save may or may not reach the tree, so then only the checkout and its history count. */
  private view(state: State): State {
    return this.sweep.saved ? { ...state, threads: {} } : state;
  }

  private expected(state: State): State {
    const { saved } = this.sweep;
    return this.view(
      saved ? { ...state, checkout: { ...state.checkout, [saved]: `${state.checkout['kept.txt']!.slice(0, 4)}${SAVED}` } } : state,
    );
  }

  private async judge(project: string, error: any, absent: State, whole: State) {
    const { backend, sweep } = this;
    if (error) assert.match(`${error.code}: ${error.message}`, REFUSALS[sweep.fault]);
    if (sweep.fault === 'kill') await this.restart(project, true);
    // A rollback or a tidy-up that failed is tried again in the background.
    for (let waits = 0; namesIn(join(backend.home, 'journals')).length > 0 && waits < 500; waits++) await sleep(20);

    const state = this.view(await observe(backend, project));
    const outcome = !error || (sweep.fault === 'kill' && !isDeepStrictEqual(state, absent)) ? 'whole' : 'absent';
    assert.deepEqual(state, outcome === 'whole' ? whole : absent);
    assert.deepEqual(namesIn(join(backend.root, 'outside')), ['empty']);
    if (sweep.fault !== 'kill' && sweep.thorough) {
      await this.restart(project);
      assert.deepEqual(this.view(await observe(backend, project)), state);
    }
    return outcome;
  }

  private async restart(project: string, meddles = false) {
    const { backend, sweep } = this;
    await backend.kill();
    if (meddles && sweep.saved) writeFileSync(join(project, sweep.saved), SAVED);
    if (meddles && sweep.cleans)
      for (const path of Object.keys(picture(project))) if (path.includes('.offshoot-')) rmSync(join(project, path));
    for (const tried: string[] = []; meddles && sweep.killsRecovery;) {
      const { step } = await backend.struck({ fault: 'kill' }, { tried }, () => backend.call('backend/settle', {}));
      if (!step) break;
      tried.push(step);
      this.recoverySteps.push(step);
      await backend.kill();
    }
    await assertNoOrphans(backend, project);
  }
}

/**
 * Runs an operation on the real backend again and again, with the fault at another of its write steps each time, until no
 * step is left. Each time the operation must be whole or absent, its answer must say which, and nothing may be orphaned.
 */
export async function sweep(what: Sweep) {
  const sweeper = new Sweeper(what);
  const { steps, recoverySteps, failures, backend } = sweeper;
  await sweeper.run().catch((error: Error) => failures.push(`${error.stack}\n${backend.log.slice(-2000)}`));
  await backend.dispose();
  return { steps, recoverySteps, failures };
}
