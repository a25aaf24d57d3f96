import { refreshQuietly, verifyOf } from '../changesets/changeset';
import type { Conditions, HashedFile } from '../protocol/agents';
import { OffshootError } from '../protocol/errors';
import type { Comparison } from '../protocol/threads';
import type { Snapshot } from '../snapshots/snapshot';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { answerOf, readTranscript } from '../threads/transcript';
import { summaryOf } from '../threads/view';
import { addUsage } from './perform';
import { differences } from './timeline';

const short = (hash: string): string => hash.slice(0, 8);
const hashedFiles = (files: HashedFile[]): string => files.map(({ path, hash }) => `${path} (${short(hash)})`).join(', ') || 'none';

const SHOWN: { [K in keyof Conditions]: (value: NonNullable<Conditions[K]>) => string } = {
  agent: String,
  agentVersion: String,
  model: String,
  thinking: String,
  mode: String,
  modeRulesHash: short,
  systemPrompt: (prompt) => (prompt === 'default' ? prompt : `${prompt.name}, ${prompt.mode} (${short(prompt.hash)})`),
  skills: hashedFiles,
  revision: short,
  dirty: (dirty) => (dirty ? 'yes' : 'no'),
  config: ({ hash, sources }) => `${short(hash)} (${sources.join(', ') || 'defaults'})`,
  contextFiles: hashedFiles,
};

function shown<K extends keyof Conditions>(conditions: Conditions | undefined, key: K): string {
  const value = conditions?.[key];
  return !conditions ? 'not run yet' : value === null || value === undefined ? 'unknown' : SHOWN[key](value);
}

function column(thread: Thread, snapshot: string): Comparison['threads'][number] {
  const { id, title, project, state, changes } = summaryOf(thread);
  // A fork's inherited prompts are the same in every column, so only its own count.
  const own = thread.prompts.filter(({ at }) => at >= thread.facts.createdAt);
  const ends = own.flatMap(({ end }) => end ?? []);
  const answer = own.length > 0 ? answerOf(readTranscript(thread).at(-1)?.items ?? []) : '';
  const usage = ends.map((end) => end.usage).reduce(addUsage, {});
  return {
    id,
    title,
    project,
    state,
    changes,
    snapshot,
    answer,
    usage,
    ms: ends.reduce((sum, { ms }) => sum + ms, 0),
    verify: verifyOf(thread, snapshot),
  };
}

export async function compare(threads: Thread[]): Promise<Comparison> {
  const [first, ...rest] = threads;
  if (!first || rest.length === 0 || new Set(threads).size < threads.length)
    throw new OffshootError('BAD_REQUEST', 'Name two or more different threads to compare.');
  if (rest.some(({ facts }) => facts.project !== first.facts.project))
    throw new OffshootError('BAD_REQUEST', 'Only threads of one project can be compared.');
  const { store, gate } = await first.context.projects.open(first.facts.project);
  return gate.shared(async () => {
    const look = (thread: Thread): Promise<Snapshot> => withThread(thread, (open) => refreshQuietly(open).then(() => open.capture()));
    const sides = await Promise.all(threads.map(async (thread) => ({ thread, snapshot: await look(thread) })));
    const rows = (Object.keys(SHOWN) as (keyof Conditions)[]).map((condition) => ({
      condition,
      values: threads.map((thread) => shown(thread.conditions.at(-1)?.conditions, condition)),
    }));
    const [from, ...others] = sides as [(typeof sides)[number], ...typeof sides];
    return {
      threads: sides.map(({ thread, snapshot }) => column(thread, snapshot.id)),
      differences: rows.filter(({ values }) => new Set(values).size > 1),
      diffs: await Promise.all(
        others.map(async (to) => ({ from: first.id, to: to.thread.id, files: await differences(store, from.snapshot, to.snapshot, true) })),
      ),
    };
  });
}
