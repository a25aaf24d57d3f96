import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../server/client/connect';
import type { ThreadDetail, SnapshotInfo } from '../../server/protocol/threads';
import { Home } from '../../server/system/home';
import type { RunningBackend } from '../support/running-backend';
import { closingExpectations, expectationOf, type Action } from './actions';
import { failureOf } from './faulty-backend';
import { filesIn, rewrite, SnapshotReader, writeOne } from './files';
import { commitAll, git } from './inspect';
import { diff, type Change, type Files, type Version } from './model';

/** What the model and the real project must agree on after each action. */
export interface State {
  checkout: Files;
  /** For each landing, oldest first. */
  undone: boolean[];
  threads: (Version & { archived: boolean })[];
}

export interface Expectation {
  run(): Promise<unknown>;
  refusal?: string;
  /** The states that it goes through, each whole. A kill may stop it before any of them. */
  stages?: State[];
  /** The conflicts of an update, and what its safety snapshot holds. */
  unresolved?: string[];
  beforeUpdate?: Version;
}

export interface Tracked {
  id: string;
  tree: string;
  snapshots: (SnapshotInfo & { version: Version })[];
  /** How many of those came from its parent. */
  inherited: number;
}

export const HISTORY_CONFIG = { threads: { sandbox: 'off' }, limits: { spareFreeBytes: 1 } };
const KEPT = 'must stay\n';
const isCutOff = (error: any) => error?.code === 'BACKEND_UNAVAILABLE';

/** One client at work in a repository of its own, checked against the model after each action. */
export class History {
  readonly project: string;
  state: State;
  threads: Tracked[] = [];
  readonly landings: { id: string; thread: string; changes: Change[] }[] = [];
  readonly counts = { done: 0, refused: 0, cutOff: 0 };
  private readonly reader: SnapshotReader;
  private readonly kept = new Map<string, string | undefined>();
  private connection?: Promise<Connection>;
  private texts = 0;

  constructor(
    private readonly backend: RunningBackend,
    readonly restart: (inGoodOrder: boolean) => Promise<unknown>,
  ) {
    this.project = join(backend.root, randomBytes(4).toString('hex'));
    this.reader = new SnapshotReader(join(new Home(backend.home).project(this.project), 'store'));
    const checkout = Object.fromEntries(['a', 'b', 'd/x', 'e/one'].map((path) => [path, `file ${this.newText((n) => `first ${n}\n`)}`]));
    this.state = { checkout, undone: [], threads: [] };
    rewrite(this.project, {}, checkout);
    git(this.project, 'init', '-q', '-b', 'main', '--template=');
    writeOne(join(this.project, '.git/info/exclude'), 'file *.log\n');
    commitAll(this.project);
  }

  newText(textFor: (unique: number) => string) {
    return this.reader.learn(textFor(++this.texts));
  }

  /** Writes a file that nothing may change, for as long as its checkout or thread exists. */
  keep(file: string) {
    writeOne(file, `file ${KEPT}`);
    this.kept.set(file, this.threads.find(({ tree }) => file.startsWith(tree))?.id);
  }

  async call(method: any, params: object): Promise<any> {
    try {
      return await (await (this.connection ??= this.backend.connect())).call(method, params);
    } catch (error) {
      if (isCutOff(error)) this.connection = undefined;
      throw error;
    }
  }

  async play(actions: Action[]) {
    const trace: string[] = [];
    try {
      for (const action of actions) {
        trace.push(JSON.stringify(action));
        await this.check(expectationOf(this, action));
      }
      trace.push('restoring every snapshot, and deleting every thread');
      for (const expectation of closingExpectations(this)) await this.check(expectation);
    } catch (error) {
      throw new Error(`After ${trace.length} actions, ending in\n${trace.slice(-12).join('\n')}\n${(error as Error).stack}`, {
        cause: error,
      });
    } finally {
      (await this.connection?.catch(() => undefined))?.close();
    }
  }

  private async check(expectation: Expectation) {
    const { run, refusal, stages = [] } = expectation;
    const before = this.state;
    const error = await failureOf(run);
    if (error && !isCutOff(error) && error.code !== refusal) throw error;
    if (!error) assert.equal(undefined, refusal, `It should have been refused with ${refusal}.`);
    this.counts[isCutOff(error) ? 'cutOff' : error ? 'refused' : 'done']++;

    const { state, details, landings } = await this.observe(expectation);
    const last = stages.at(-1) ?? before;
    if (!isCutOff(error) || ![before, ...stages].some((stage) => isDeepStrictEqual(stage, state))) assert.deepEqual(state, last);
    this.state = state;
    for (const { id, thread } of landings.slice(this.landings.length))
      this.landings.push({ id, thread, changes: diff(before.checkout, state.checkout) });
    this.threads = details.map((detail, at) => this.track(detail, state.threads[at]!, before, expectation));
    for (const [file, owner] of this.kept) {
      if (!owner || this.threads.some(({ id }) => id === owner))
        assert.equal(existsSync(file) && readFileSync(file, 'utf8'), KEPT, `${file} was changed.`);
    }
  }

  /** Notes what each new snapshot should hold, and checks that it does. */
  private track({ id, tree, parent, snapshots }: ThreadDetail, now: Version, before: State, { beforeUpdate }: Expectation): Tracked {
    const at = this.threads.findIndex((thread) => thread.id === id);
    const inherited = this.threads[at]?.inherited ?? snapshots.length - 1;
    const known = this.threads[at]?.snapshots ?? this.threads.find((thread) => thread.id === parent)?.snapshots.slice(0, inherited) ?? [];
    assert.deepEqual(
      snapshots.slice(0, known.length).map((snapshot) => snapshot.id),
      known.map((snapshot) => snapshot.id),
    );
    const added = snapshots.slice(known.length).map((snapshot) => {
      const { files, base } = /updating/.test(snapshot.label)
        ? beforeUpdate!
        : ['safety', 'prompt'].includes(snapshot.reason)
          ? before.threads[at]!
          : now;
      assert.deepEqual(this.reader.filesOf(snapshot.id), files, `The snapshot "${snapshot.label}" is not exact.`);
      return { ...snapshot, version: { files, base } };
    });
    return { id, tree: tree.path, inherited, snapshots: [...known, ...added] };
  }

  private async observe(expectation: Expectation) {
    for (;;) {
      try {
        return await this.observeOnce(expectation);
      } catch (error) {
        if (!isCutOff(error)) throw error;
      }
    }
  }

  private async observeOnce({ unresolved = [] }: Expectation) {
    const { project, reader } = this;
    const listed: string[] = (await this.call('thread/list', { project })).map(({ id }: ThreadDetail) => id);
    const ids = [...new Set([...this.threads.map(({ id }) => id), ...listed])].filter((id) => listed.includes(id));
    const [details, threads]: [ThreadDetail[], State['threads']] = [[], []];
    for (const thread of ids) {
      let changeset = await this.call('changeset/get', { thread });
      const open = unresolved.length > 0 ? await this.call('changeset/conflicts', { thread }) : [];
      for (const { path } of open) {
        assert.ok(unresolved.includes(path), `${path} should not conflict.`);
        await this.resolve(thread, path);
        changeset = await this.call('changeset/get', { thread });
      }
      const detail: ThreadDetail = await this.call('thread/get', { thread });
      const archived = detail.state === 'archived';
      const files = reader.filesOf(changeset.snapshot);
      if (!archived) assert.deepEqual(filesIn(detail.tree.path), files, 'The last capture is not what the tree holds.');
      details.push(detail);
      threads.push({ files, base: reader.filesOf(changeset.base), archived });
    }
    const landings: { id: string; thread: string; undone: boolean }[] = (await this.call('changeset/history', { project })).reverse();
    return { state: { checkout: filesIn(project), undone: landings.map(({ undone }) => undone), threads }, details, landings };
  }

  /** As a user would: the thread's side goes back into the file, and that is accepted. */
  private async resolve(thread: string, path: string) {
    const at = this.threads.findIndex(({ id }) => id === thread);
    const { tree } = this.threads[at]!;
    const [present, own] = [filesIn(tree)[path], this.state.threads[at]!.files[path]];
    if (present?.includes('<<<<<<<')) rewrite(tree, { [path]: present }, { [path]: own! });
    else await this.call('changeset/resolve', { thread, path, take: 'asIs' });
  }
}
