import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { AGENT_LOG, PRIVATE, rewrite, writeOne } from './files';
import type { Expectation, History, State, Tracked } from './history';
import { IDENTITY } from './inspect';
import { changed, conflicts, diff, isBelow, merged, reversed, type Change, type Files, type Version } from './model';

const PATHS = ['a', 'b', 'c', 'd', 'd/x', 'd/y', 'd/x/deep', 'e/one', 'e/two', '.gitignore'];
const MOST_THREADS = 3;

const WEIGHTS = {
  userEdit: 8,
  agentEdit: 14,
  prompt: 3,
  userCommit: 2,
  agentCommit: 1,
  rewriteHistory: 1,
  gc: 1,
  userPrivate: 1,
  agentLog: 1,
  snapshot: 2,
  newThread: 2,
  fork: 3,
  restore: 6,
  undoRestore: 3,
  update: 5,
  land: 8,
  undoLanding: 4,
  drop: 3,
  archive: 2,
  delete: 2,
  restart: 1,
};

/** Numbers pick among whatever exists at the time, so that any list of actions is a valid history. */
export const anyAction = fc.record({
  kind: fc.oneof(...Object.entries(WEIGHTS).map(([kind, weight]) => ({ arbitrary: fc.constant(kind as keyof typeof WEIGHTS), weight }))),
  thread: fc.nat(MOST_THREADS * 2 - 1),
  pick: fc.nat(999),
  path: fc.constantFrom(...PATHS),
  entry: fc.constantFrom('file', 'file', 'file', 'exec', 'link', undefined),
  whole: fc.boolean(),
});
export type Action = typeof anyAction extends fc.Arbitrary<infer Value> ? Value : never;

const git = (cwd: string, ...args: string[]) => promisify(execFile)('git', [...IDENTITY, ...args], { cwd });
const commit = (cwd: string, ...flags: string[]) =>
  git(cwd, 'add', '-A').then(() => git(cwd, 'commit', '-q', '--allow-empty', '-m', 'work', ...flags));
const pickFrom = <T>(items: T[], { pick }: Action): T | undefined => items[pick % items.length];

function edited(history: History, files: Files, { path, entry, whole }: Action) {
  // One line that is never the same twice, and that hides the private file or does not.
  if (path === '.gitignore')
    return changed(files, [{ path, to: entry && `file ${history.newText((n) => (whole ? `privat[e${n}]/\n` : `other-${n}\n`))}` }]);
  return changed(files, [{ path, to: entry && `${entry} ${history.newText((n) => (entry === 'link' ? `target-${n}` : `text ${n}\n`))}` }]);
}

function undoLanding(history: History, action: Action): Expectation {
  const { state, project } = history;
  const landing = pickFrom(history.landings.filter((_, at) => !state.undone[at]).slice(-3), action);
  if (!landing) return { run: () => history.call('changeset/undo', { project }), refusal: 'NOTHING_TO_DO' };
  const run = () => history.call('changeset/undo', { project, landing: landing.id });
  const back = landing.changes.map(reversed);
  if (conflicts(state.checkout, back)) return { run, refusal: 'PATCH_CONFLICT' };
  const threads = state.threads.map((thread, at) =>
    history.threads[at]!.id === landing.thread
      ? {
          ...thread,
          base: changed(
            thread.base,
            back.filter(({ path, from }) => thread.base[path] === from),
          ),
        }
      : thread,
  );
  return {
    run,
    stages: [{ checkout: changed(state.checkout, back), undone: state.undone.with(history.landings.indexOf(landing), true), threads }],
  };
}

function onProject(history: History, action: Action): Expectation | undefined {
  const { state, project } = history;
  switch (action.kind) {
    case 'userEdit': {
      const checkout = edited(history, state.checkout, action);
      return { run: async () => rewrite(project, state.checkout, checkout), stages: [{ ...state, checkout }] };
    }
    case 'userPrivate':
      return { run: async () => history.keep(join(project, PRIVATE)) };
    case 'userCommit':
      return { run: () => commit(project) };
    case 'rewriteHistory':
      return { run: () => commit(project, '--amend') };
    case 'gc':
      return { run: () => git(project, 'reflog', 'expire', '--expire=now', '--all').then(() => git(project, 'gc', '-q', '--prune=now')) };
    case 'restart':
      return { run: () => history.restart(action.whole) };
    case 'undoLanding':
      return undoLanding(history, action);
  }
  if (state.threads.length > 0 && (action.kind !== 'newThread' || state.threads.length >= MOST_THREADS)) return undefined;
  const threads = [...state.threads, { files: state.checkout, base: state.checkout, archived: false }];
  return { run: () => history.call('thread/new', { project, choice: { agent: 'shell' } }), stages: [{ ...state, threads }] };
}

class OnThread {
  private readonly at: number;
  private readonly state: State;
  private readonly now: State['threads'][number];
  private readonly tracked: Tracked;

  constructor(
    private readonly history: History,
    private readonly action: Action,
  ) {
    this.state = history.state;
    this.at = action.thread % this.state.threads.length;
    this.now = this.state.threads[this.at]!;
    this.tracked = history.threads[this.at]!;
  }

  expectation(): Expectation {
    const { history, action, now, tracked } = this;
    const isFull = this.state.threads.length >= MOST_THREADS;
    if (action.kind === 'delete' || action.kind === 'newThread' || (action.kind === 'fork' && isFull)) return this.delete();
    if (action.kind === 'fork') return this.fork();
    if (action.kind === 'land') return this.land();
    if (now.archived) return { run: this.call('thread/prepare'), stages: [this.with({ archived: false })] };
    switch (action.kind) {
      case 'agentEdit': {
        const files = edited(history, now.files, action);
        return { run: async () => rewrite(tracked.tree, now.files, files), stages: [this.with({ files })] };
      }
      case 'prompt': {
        // One rename, so that a run that is cut off has done all or nothing.
        const [source, entry] = [`${history.project}.next`, `file ${history.newText((n) => `prompted ${n}\n`)}`];
        writeOne(source, entry);
        return {
          run: this.call('run/ask', { text: `mv -f ${source} prompted` }),
          stages: [this.with({ files: changed(now.files, [{ path: 'prompted', to: entry }]) })],
        };
      }
      case 'agentCommit':
        return { run: () => commit(tracked.tree) };
      case 'agentLog':
        return { run: async () => history.keep(join(tracked.tree, AGENT_LOG)) };
      case 'restore':
        return this.restore(pickFrom(tracked.snapshots, action)!.id);
      case 'undoRestore': {
        const safety = tracked.snapshots.slice(tracked.inherited).findLast(({ label }) => /restor/.test(label));
        const run = this.call('snapshot/restore', { to: { undo: true } });
        return safety ? { run, stages: [this.with(safety.version)] } : { run, refusal: 'NOTHING_TO_DO' };
      }
      case 'update': {
        const { version, unresolved } = merged(now, this.state.checkout);
        return { run: this.call('changeset/update'), stages: [this.with(version)], unresolved, beforeUpdate: now };
      }
      case 'drop':
        return this.drop();
      case 'archive': {
        const run = this.call('thread/archive');
        return existsSync(join(tracked.tree, AGENT_LOG))
          ? { run, refusal: 'WOULD_LOSE_WORK' }
          : { run, stages: [this.with({ archived: true })] };
      }
      default:
        return { run: this.call('snapshot/take') };
    }
  }

  /** The same files can be recorded with different bases; the newest record counts. */
  restore(snapshot: string): Expectation {
    const { version } = this.tracked.snapshots.findLast(({ id }) => id === snapshot)!;
    return { run: this.call('snapshot/restore', { to: { snapshot } }), stages: [this.with(version)] };
  }

  private call(method: string, params: object = {}) {
    return () => this.history.call(method, { thread: this.tracked.id, ...params });
  }

  private with(change: Partial<State['threads'][number]>, state = this.state): State {
    return { ...state, threads: state.threads.with(this.at, { ...state.threads[this.at]!, ...change }) };
  }

  /** All of the changeset, or what lies at and below one of its paths. */
  private choose(): { chosen: Change[]; files?: string[]; isAll: boolean } {
    const all = diff(this.now.base, this.now.files);
    const top = this.action.whole ? undefined : pickFrom(all, this.action)?.path;
    const chosen = all.filter(({ path }) => top === undefined || path === top || isBelow(top, path));
    return { chosen, files: top === undefined ? undefined : [top], isAll: chosen.length === all.length };
  }

  /** A tree that has no work left is then brought up to the checkout, which is an operation of its own. */
  private thenCatchUp(state: State, isAll: boolean): Pick<Expectation, 'stages' | 'beforeUpdate'> {
    const caughtUp = this.with({ files: state.checkout, base: state.checkout }, state);
    return { stages: isAll && !this.now.archived ? [state, caughtUp] : [state], beforeUpdate: state.threads[this.at] };
  }

  private land(): Expectation {
    const { checkout, undone } = this.state;
    const { chosen, files, isAll } = this.choose();
    const run = this.call('changeset/land', { files, allow: ['WOULD_UNDO_WORK'] });
    if (chosen.length === 0) return { run, refusal: 'NOTHING_TO_DO' };
    if (conflicts(checkout, chosen)) return { run, refusal: 'PATCH_CONFLICT' };
    const landed = this.with(
      { base: changed(this.now.base, chosen) },
      { ...this.state, checkout: changed(checkout, chosen), undone: [...undone, false] },
    );
    return { run, ...this.thenCatchUp(landed, isAll) };
  }

  private drop(): Expectation {
    const { chosen, files, isAll } = this.choose();
    const run = this.call('changeset/drop', { files });
    if (chosen.length === 0) return { run, refusal: 'NOTHING_TO_DO' };
    if (conflicts(this.now.files, chosen.map(reversed))) return { run, refusal: 'PATCH_CONFLICT' };
    return { run, ...this.thenCatchUp(this.with({ files: changed(this.now.files, chosen.map(reversed)) }), isAll) };
  }

  private fork(): Expectation {
    const prompts = this.tracked.snapshots.filter(({ reason }) => reason === 'prompt');
    const from = this.action.whole ? undefined : pickFrom(prompts, this.action);
    const { files, base }: Version = from?.version ?? this.now;
    const run = this.call('thread/fork', from ? { prompt: from.prompt } : { now: true });
    return { run, stages: [{ ...this.state, threads: [...this.state.threads, { files, base, archived: false }] }] };
  }

  /** With work that is nowhere else, a delete must be refused until that loss is confirmed. */
  private delete(): Expectation {
    const { base, files } = this.now;
    const wouldLose =
      diff(base, files).some(({ path, to }) => this.state.checkout[path] !== to) || existsSync(join(this.tracked.tree, AGENT_LOG));
    if (wouldLose && this.action.pick % 3 === 0) return { run: this.call('thread/delete'), refusal: 'WOULD_LOSE_WORK' };
    const run = async () => this.call('thread/delete', { confirm: (await this.call('thread/deletePreview')()).token })();
    return { run, stages: [{ ...this.state, threads: this.state.threads.toSpliced(this.at, 1) }] };
  }
}

export const expectationOf = (history: History, action: Action) =>
  onProject(history, action) ?? new OnThread(history, action).expectation();

/** The actions that end a history: every snapshot still listed is restored, and then each thread is deleted. */
export function* closingExpectations(history: History): Generator<Expectation> {
  const first = (kind: Action['kind']) => new OnThread(history, { kind, thread: 0, pick: 1, path: 'a', entry: undefined, whole: true });
  while (history.threads.length > 0) {
    while (history.state.threads[0]!.archived) yield first('snapshot').expectation();
    for (const id of new Set(history.threads[0]!.snapshots.map((snapshot) => snapshot.id))) yield first('restore').restore(id);
    for (const count = history.threads.length; history.threads.length === count;) yield first('delete').expectation();
  }
}
