import { refreshSoon } from '../changesets/changeset';
import { assertNoRun } from '../changesets/guards';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Params } from '../protocol/requests';
import { withChanges, type Change } from '../snapshots/diff';
import { parseLine, readLines } from '../system/jsonl';
import { nameSome } from '../system/paths';
import { contextFilesIn } from '../threads/fork-point';
import { History, type Entry, type SnapshotRecord } from '../threads/log';
import type { OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { OUTPUT_LINE } from '../threads/threads';
import { bringToLife, type Newborn } from './birth';
import { promptNumbered } from './restore';

type Where = Pick<Params<'thread/fork'>, 'prompt' | 'now'>;

/** The prompt to fork before, or undefined for now. */
function promptToFork(thread: Thread, { prompt, now }: Where): number | undefined {
  if (now && prompt !== undefined) throw new OffshootError('BAD_REQUEST', 'Fork from a prompt or from now, not both.');
  if (now || (prompt === undefined && thread.prompts.length === 0)) return undefined;
  return promptNumbered(thread, prompt ?? thread.prompts.length).number;
}

async function startingPoint(open: OpenThread, prompt: number | undefined): Promise<SnapshotRecord> {
  const { thread } = open;
  const recorded = prompt === undefined ? undefined : thread.snapshots[promptNumbered(thread, prompt).record];
  return recorded ?? open.snapshotRecord(await open.capture(), 'start', 'When the fork started');
}

/** Context files that the user has changed in the checkout since the fork's base. */
async function newerContext(open: OpenThread, start: SnapshotRecord): Promise<Change[]> {
  const { thread, store } = open;
  if (!thread.place) return [];
  const now = await open.captureCheckout();
  const changes: Change[] = [];
  for (const { path, hash } of await contextFilesIn(store, now.id, thread.facts.subfolder)) {
    const [inBase, from] = await Promise.all([store.file(start.base.id, path), store.file(start.id, path)]);
    if (hash !== inBase?.id && hash !== from?.id) changes.push({ path, from, to: await store.file(now.id, path) });
  }
  return changes;
}

export async function previewFork(open: OpenThread, where: Where): Promise<{ newerContext: string[] }> {
  const changes = await newerContext(open, await startingPoint(open, promptToFork(open.thread, where)));
  return { newerContext: changes.map(({ path }) => path) };
}

/** The parent's log up to a prompt, and the state that it gives. */
function logBefore({ logFile }: Thread, prompt: number | undefined): { lines: string[]; history: History } {
  const history = new History();
  const lines: string[] = [];
  for (const [index, line] of readLines(logFile).entries()) {
    const entry = line.startsWith(OUTPUT_LINE) ? undefined : parseLine<Entry>(logFile, line, index);
    if (entry?.type === 'change' && entry.prompt && entry.prompt.number === prompt) break;
    if (entry) history.replay(entry);
    if (entry?.type !== 'thread') lines.push(line);
  }
  return { lines, history };
}

/** The parent is only read. */
export async function fork(
  open: OpenThread,
  params: Where & { takeContext?: boolean },
  call: Call,
  overrides: Partial<Newborn> = {},
): Promise<Thread> {
  const { thread: parent, store, checkout } = open;
  const { context, place } = parent;
  const prompt = promptToFork(parent, params);
  if (prompt === undefined) assertNoRun(parent);
  if (place?.git) checkout.assertPresent();
  const start = await startingPoint(open, prompt);
  const taken = params.takeContext ? await newerContext(open, start) : [];
  const [id, baseId] = await Promise.all([withChanges(store, start.id, taken), withChanges(store, start.base.id, taken)]);
  const base = { ...start.base, id: baseId };
  const { lines, history } = logBefore(parent, prompt);

  const { title, project, subfolder, choice, layout } = parent.facts;
  const { mark, named, untold } = history.facts;
  const facts: Newborn = {
    title: `${title.replace(/ \(fork\)$/, '')} (fork)`,
    titled: true,
    project,
    checkout: checkout.root,
    subfolder,
    choice,
    parent: parent.id,
    parentTitle: title,
    draft: prompt === undefined ? null : promptNumbered(parent, prompt).text,
    base,
    conflicts: start.conflicts,
    untold: taken.length > 0 ? [...untold, `These now hold the user's newer version: ${nameSome(taken.map(({ path }) => path))}.`] : untold,
    ...overrides,
  };
  let isNative = true;
  const prepare = async (child: Thread): Promise<void> => {
    if (mark) isNative = (await context.agents.fork(mark, parent.agentDir, child.agentDir)).native;
  };
  const order = place && { layout, target: id, commit: base.commit, named: named !== null };
  const snapshot: SnapshotRecord = {
    ...start,
    id,
    base,
    at: new Date().toISOString(),
    reason: 'start',
    label: 'When the fork started',
    prompt: null,
  };
  const child = await bringToLife(context, checkout, order, { facts, inherited: lines, change: { snapshot }, prepare }, call);

  const text = [
    `Forked from "${title}"${prompt === undefined ? '' : `, before prompt ${prompt}`}.`,
    !place && 'It shares the checkout, whose files were left as they are.',
    !isNative && 'This agent cannot fork its own conversation, so it gets a new one, seeded with the transcript.',
  ];
  child.recordOrRemember({ notice: child.notice('forked', text.filter(Boolean).join(' ')) });
  if (id !== base.id) refreshSoon(child);
  return child;
}
