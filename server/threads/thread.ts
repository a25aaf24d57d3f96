import { join } from 'node:path';
import { OffshootError } from '../protocol/errors';
import type { Notice, SetupReport, ThreadEvent } from '../protocol/threads';
import type { VerifyReport } from '../protocol/changesets';
import type { AgentOffer } from '../protocol/agents';
import type { Snapshot } from '../snapshots/snapshot';
import { randomId } from '../system/files';
import { appendAll, syncLog, type PendingLine } from '../system/jsonl';
import { log } from '../system/log';
import { Queue } from '../system/queue';
import { TreePlace, type Tree } from '../trees/tree';
import { saveBrief, type Brief } from './brief';
import type { Context } from './context';
import { History, type Change, type Entry, type Facts } from './log';
import { snapshotInfo, summaryOf } from './view';

const SYNC_DELAY_MS = 1000;

/** Something long that runs in the tree, outside the thread's queue. */
export interface Activity {
  kind: 'run' | 'setup' | 'verify';
  stop: AbortController;
  done: Promise<unknown>;
}

/** A thread's log, and what is live in it. */
export class Thread extends History {
  /** Its operations take turns. */
  readonly queue = new Queue();
  readonly activities = new Set<Activity>();
  /** The live run's open questions, by item id. */
  readonly questions = new Map<string, (option: string) => void>();
  /** What is not in the log, because it still runs. `outside` is the checkout at the start of the run. */
  readonly live: { setup?: SetupReport; verify?: VerifyReport; outside?: Snapshot; flushOutput?: () => void } = {};
  /** The checkout when a terminal agent started without a sandbox. */
  outsideOfTerminal?: Snapshot;
  readonly dir: string;
  readonly logFile: string;
  /** Why its log cannot be used. */
  damage?: OffshootError;
  deleted = false;
  brief?: Brief;
  offer: AgentOffer | null = null;
  pages: string[] = [];
  /** Its last capture. */
  seen?: Snapshot;
  /** While it is open. */
  tree?: Tree;
  savedBrief?: string;
  private announced = '';
  private unsynced = false;

  constructor(
    readonly context: Context,
    readonly id: string,
  ) {
    super();
    this.dir = join(context.home.threads, id);
    this.logFile = join(this.dir, 'log.jsonl');
  }

  /** Undefined with trees off. */
  get place(): TreePlace | undefined {
    return this.facts.kind === 'off' ? undefined : new TreePlace(this.context.home, this.id, this.facts.layout);
  }

  get root(): string {
    return this.place?.root ?? this.facts.checkout;
  }

  get agentDir(): string {
    return join(this.dir, 'agent');
  }

  activity(kind: Activity['kind']): Activity | undefined {
    return [...this.activities].find((activity) => activity.kind === kind);
  }

  /** Runs `work` as an activity, which Stop can end. */
  during<T>(kind: Activity['kind'], work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const activity: Activity = { kind, stop: new AbortController(), done: Promise.resolve() };
    this.activities.add(activity);
    const result = work(activity.stop.signal).finally(() => {
      this.activities.delete(activity);
      this.announce();
    });
    activity.done = result.catch(() => undefined);
    return result;
  }

  async stopActivities(reason?: string): Promise<void> {
    for (const { stop } of this.activities) stop.abort(reason);
    await Promise.all([...this.activities].map(({ done }) => done));
  }

  /** A change as a line that is not written yet, for `apply` to write when it happens. */
  pending(change: Change): PendingLine {
    const entry = entryFor(change);
    const written = (): void => {
      this.replay(entry);
      if (change.snapshot) this.emit({ type: 'snapshot', snapshot: snapshotInfo(change.snapshot) });
      if (change.notice) this.emit({ type: 'notice', notice: change.notice });
      this.announce();
    };
    return { file: this.logFile, line: JSON.stringify(entry), written };
  }

  record(change: Change): void {
    appendAll([this.pending(change)]);
    this.unsynced = true;
    this.context.background.soon(`sync the log of ${this.id}`, SYNC_DELAY_MS, () => this.rest());
  }

  /** Leaves nothing in memory that a restart would need. */
  async rest(): Promise<void> {
    if (this.deleted) return;
    if (this.savedBrief !== this.brief?.token) saveBrief(this.dir, this.brief);
    this.savedBrief = this.brief?.token;
    if (this.unsynced) await this.sync().catch((error: unknown) => (this.deleted ? undefined : Promise.reject(error)));
  }

  /** For what has happened whether or not it can be written, as on a full disk. */
  recordOrRemember(change: Change): void {
    try {
      this.record(change);
    } catch (error) {
      log(`Could not write to the log of ${this.id}`, error);
      this.pending(change).written();
    }
  }

  /** Makes the log durable, and before it the objects that it names. */
  async sync(): Promise<void> {
    this.unsynced = false;
    await (await this.context.projects.open(this.facts.project)).store.sync();
    await syncLog(this.logFile);
  }

  notice(kind: Notice['kind'], text: string, action?: Notice['action']): Notice {
    return { id: randomId(), at: new Date().toISOString(), afterPrompt: this.prompts.length, kind, text, action };
  }

  /** The `untold` list with one more thing for the agent. */
  telling(text: string): Pick<Facts, 'untold'> {
    return { untold: [...this.facts.untold, text].slice(-20) };
  }

  emit(event: ThreadEvent): void {
    this.context.clients.send(this.id, event);
  }

  /** Tells every client, if what they show of the thread has changed. */
  announce(): void {
    if (this.deleted) return;
    const summary = summaryOf(this);
    const seen = JSON.stringify(summary) + this.brief?.token;
    if (seen === this.announced) return;
    this.announced = seen;
    this.emit({ type: 'summary', summary });
    this.context.clients.broadcast('thread/changed', summary);
  }

  assertUsable(): void {
    if (this.deleted) throw new OffshootError('NOT_FOUND', `The thread ${this.id} has been deleted.`);
    if (this.damage) throw this.damage;
  }
}

export function entryFor(change: Change): Entry {
  return { type: 'change', id: randomId(), at: new Date().toISOString(), ...change };
}
