import type { Skipped } from '../protocol/changesets';
import { isRefusal, OffshootError } from '../protocol/errors';
import type { Config } from '../protocol/projects';
import type { SnapshotReason } from '../protocol/threads';
import type { Apply } from '../snapshots/apply/apply';
import type { Step } from '../snapshots/apply/plan';
import { diff, type Change as FileChange } from '../snapshots/diff';
import type { CaptureOptions, Folder } from '../snapshots/folder';
import { IGNORED, omissions, type Snapshot } from '../snapshots/snapshot';
import type { Store } from '../snapshots/store';
import type { PendingLine } from '../system/jsonl';
import type { Checkout } from '../trees/checkout';
import type { Project } from '../trees/project';
import { Tree } from '../trees/tree';
import type { Change, SnapshotRecord } from './log';
import { permissionsLostIn } from './permissions';
import { wasReplaced } from './replaced';
import type { Thread } from './thread';

/** Each open tree holds a watch for every folder, and the system's supply of those is limited. */
const MOST_OPEN_TREES = 16;
const recentlyOpened = new Set<Thread>();

export async function closeTree(thread: Thread, keepStamps: boolean): Promise<void> {
  const folder = thread.tree?.folder;
  thread.tree = undefined;
  recentlyOpened.delete(thread);
  if (keepStamps) await folder?.saveCache();
  await folder?.release();
}

export function keepOpen(thread: Thread, tree: Tree): void {
  thread.tree = tree;
  recentlyOpened.delete(thread);
  recentlyOpened.add(thread);
  const oldest =
    recentlyOpened.size > MOST_OPEN_TREES
      ? [...recentlyOpened].find((other) => other.activities.size === 0 && !other.facts.terminal)
      : undefined;
  if (!oldest || oldest === thread) return;
  recentlyOpened.delete(oldest);
  thread.context.background.run(`close the tree of ${oldest.id}`, () => oldest.queue.run(() => closeTree(oldest, true)));
}

const skippedCache = new WeakMap<Store, { omitted: string; skipped: Skipped[] }>();

export async function skippedIn(store: Store, snapshot: Snapshot): Promise<Skipped[]> {
  const cached = skippedCache.get(store);
  if (cached?.omitted === snapshot.omitted) return cached.skipped;
  const skipped = (await omissions(store, snapshot)).filter(({ why }) => why !== IGNORED);
  skippedCache.set(store, { omitted: snapshot.omitted, skipped });
  return skipped;
}

/** A thread whose turn it is, with its files at hand. */
export class OpenThread {
  readonly store: Store;

  constructor(
    readonly thread: Thread,
    readonly project: Project,
    readonly checkout: Checkout,
  ) {
    this.store = project.store;
  }

  get config(): Config {
    return this.project.config;
  }

  /** Where the thread works: its tree, or the checkout with trees off. */
  get folder(): Folder {
    const { thread, checkout } = this;
    const { place } = thread;
    if (!place) return checkout.folder;
    const tree = thread.tree ?? new Tree(checkout, place);
    keepOpen(thread, tree);
    return tree.folder;
  }

  /** A tree that is missing must never read as one whose files were deleted. */
  assertIntact(): void {
    const { facts, place, id } = this.thread;
    if (facts.archived) throw new OffshootError('TREE_MISSING', `The thread ${id} is archived. Open it to rebuild its tree.`);
    const problem = place?.problem;
    if (!problem) return;
    this.checkout.assertPresent();
    throw this.unusable(problem);
  }

  /** The thread's files now. Those of an archived thread are its last snapshot. */
  async capture(options: CaptureOptions = {}): Promise<Snapshot> {
    const { facts } = this.thread;
    if (facts.archived) return facts.latest;
    if (facts.kind === 'off') return this.captureCheckout(options);
    this.assertIntact();
    const now = await this.captureTree(options);
    if (await wasReplaced(this.thread, this.store, now)) throw this.unusable(`Its tree ${this.thread.root} was removed and made again.`);
    return now;
  }

  async captureTree(options: CaptureOptions): Promise<Snapshot> {
    const now = await this.folder.capture({ pin: this.thread.facts.base.id, ...options });
    await this.noteRevealed(now);
    return now;
  }

  async captureCheckout(options?: CaptureOptions): Promise<Snapshot> {
    const now = await this.checkout.capture(this.thread.facts.named ?? undefined, options);
    if (this.thread.facts.kind === 'off') await this.noteRevealed(now);
    return now;
  }

  async snapshotRecord(snapshot: Snapshot, reason: SnapshotReason, label: string, prompt: number | null = null): Promise<SnapshotRecord> {
    const { base, conflicts } = this.thread.facts;
    const { id, omitted } = snapshot;
    return {
      id,
      omitted,
      at: new Date().toISOString(),
      reason,
      label,
      prompt,
      skipped: await skippedIn(this.store, snapshot),
      base,
      conflicts,
    };
  }

  /** Changes the files that were just captured, and records `change` if and only if that happens. */
  async apply(changes: FileChange[], change: Change, options: Pick<Apply, 'signal' | 'permissionsOf'> = {}): Promise<void> {
    const { thread } = this;
    if (thread.facts.archived) this.assertIntact();
    const record = (steps: Step[]): PendingLine[] => [
      thread.pending({ ...change, snapshot: change.snapshot && { ...change.snapshot, permissions: permissionsLostIn(steps) } }),
    ];
    try {
      await this.folder.apply({ ...options, changes, journal: { folder: thread.context.home.journals, record } });
    } catch (error) {
      if (!isRefusal(error, 'PATCH_CONFLICT')) throw error;
      const isBlocked = error.details.conflicts?.some(({ why }) => why === 'blocked');
      const remedy = isBlocked ? 'Ignored and unchosen files are never touched, so move those out of the way first.' : 'Try again.';
      throw new OffshootError(error.code, `${error.message} ${remedy}`, error.details);
    }
  }

  private unusable(problem: string): OffshootError {
    const { facts, id } = this.thread;
    const remedy = `Repair it in the rail, or with "offshoot repair ${id}".`;
    return new OffshootError('TREE_MISSING', `The thread "${facts.title}" cannot be used. ${problem} ${remedy}`);
  }

  /** A file that stops being ignored is nobody's new work: it must not land, or be removed, as if it were. */
  private async noteRevealed(now: Snapshot): Promise<void> {
    const { thread, store } = this;
    const { latest, revealed } = thread.facts;
    const before = (thread.seen ?? latest).omitted;
    const known = new Set(revealed);
    const found: string[] = [];
    for (const { path, from, to } of await diff(store, before, now.omitted)) {
      const wasIgnored = from && !to && !known.has(path) && (await store.read(from.id)).toString() === IGNORED;
      if (wasIgnored && (await store.find(now.id, path))) found.push(path);
    }
    if (found.length > 0) thread.record({ set: { revealed: [...revealed, ...found] } });
    thread.seen = now;
  }
}

/** Runs an operation on a thread, after those that were asked for before it. */
export async function withThread<T>(thread: Thread, operation: (open: OpenThread) => Promise<T>): Promise<T> {
  return thread.queue.run(async () => {
    thread.assertUsable();
    const project = await thread.context.projects.open(thread.facts.project);
    return project.gate.shared(async () => operation(new OpenThread(thread, project, await project.checkout(thread.facts.checkout))));
  });
}
