import { isDeepStrictEqual } from 'node:util';
import type { AgentConditions, Conditions, ForkPoint, HashedFile } from '../protocol/agents';
import type { Store } from '../snapshots/store';
import { ancestorsOf, childPath } from '../system/paths';
import type { Checkout } from '../trees/checkout';
import { Commit } from '../trees/committed';
import type { Base } from './log';
import type { OpenThread } from './open';
import type { Thread } from './thread';

const CONTEXT_FILES = [
  'AGENTS.md',
  'AGENTS.override.md',
  'CLAUDE.md',
  'GEMINI.md',
  'QWEN.md',
  '.cursorrules',
  '.github/copilot-instructions.md',
];

/** The instruction files that an agent started in `subfolder` would read. */
export async function contextFilesIn(store: Store, snapshot: string, subfolder: string): Promise<HashedFile[]> {
  const folders = ['', ...ancestorsOf(subfolder), ...(subfolder ? [subfolder] : [])];
  const paths = folders.flatMap((folder) => CONTEXT_FILES.map((name) => childPath(folder, name)));
  const entries = await Promise.all(paths.map((path) => store.file(snapshot, path)));
  return paths.flatMap((path, row) => (entries[row] ? [{ path, hash: entries[row].id }] : []));
}

const dirtiness = new Map<string, Promise<boolean>>();

/** Whether the checkout had uncommitted work when the base was taken. */
function isDirty(checkout: Checkout, base: Base): Promise<boolean> {
  const key = `${base.id} ${base.commit}`;
  if (dirtiness.size > 100) dirtiness.clear();
  const known =
    dirtiness.get(key) ??
    Commit.open(checkout, base.commit).then((commit) => (commit ? commit.differsFrom(base.id) : checkout.repository !== undefined));
  dirtiness.set(key, known);
  known.catch(() => dirtiness.delete(key));
  return known;
}

export type ProjectConditions = Omit<Conditions, keyof AgentConditions>;

/** The conditions that do not depend on the agent. The revision is the base's, so the thread's own work does not change it. */
export async function projectConditions({ thread, store, checkout }: OpenThread, snapshot: string): Promise<ProjectConditions> {
  const { facts, context } = thread;
  const { hash, sources } = context.settings.resolve(facts.project);
  const base = facts.kind === 'off' ? { ...facts.base, id: snapshot, ...(await checkout.head()) } : facts.base;
  const [dirty, contextFiles] = await Promise.all([isDirty(checkout, base), contextFilesIn(store, snapshot, facts.subfolder)]);
  return { revision: base.commit, dirty, config: { hash, sources }, contextFiles };
}

/** Writes a record only when something changed. */
export function recordConditions(thread: Thread, prompt: number, conditions: Conditions): void {
  if (!isDeepStrictEqual(thread.conditions.at(-1)?.conditions, JSON.parse(JSON.stringify(conditions)))) {
    thread.record({ conditions: { prompt, at: new Date().toISOString(), conditions } });
  }
}

export function forkPointOf(thread: Thread): ForkPoint {
  const identity = { thread: thread.id, lastEntry: thread.lastEntry.id, parent: thread.facts.parent };
  return { identity, conditions: thread.conditions.at(-1)?.conditions ?? null, records: thread.conditions };
}
