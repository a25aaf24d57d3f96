import { join } from 'node:path';
import { refresh } from '../changesets/changeset';
import { findPages } from '../preview/pages';
import type { AgentChoice, AgentConditions, Usage } from '../protocol/agents';
import type { Changeset } from '../protocol/changesets';
import type { Call } from '../protocol/connection';
import { toErrorBody } from '../protocol/errors';
import type { Ask } from '../protocol/requests';
import type { RunEnd, RunResult } from '../protocol/threads';
import type { Item } from '../protocol/transcript';
import type { Snapshot } from '../snapshots/snapshot';
import { log } from '../system/log';
import { projectConditions, recordConditions, type ProjectConditions } from '../threads/fork-point';
import type { Change, PromptRecord } from '../threads/log';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { answerOf, OutputWriter, promptOf, readTranscript } from '../threads/transcript';
import { confinementOf } from '../threads/workplace';
import { agentContext, hostFor } from './host';
import { changedOutside, lookOutside, type Outside } from './outside';
import { differences } from './timeline';
import { settleChangeset } from './unattended';

/** The reason with which a backend that is ending stops its runs. */
export const CUT_OFF = 'cut_off';

/** A prompt that is recorded, and whose agent is about to start. */
export interface Begun {
  prompt: PromptRecord;
  notices: string[];
  /** The checkout at the start, to report what changes there. */
  outside?: Outside;
  conditions: Promise<ProjectConditions | undefined>;
  /** The end of the run that this one takes up again. */
  earlier?: RunEnd;
}

type Ending = Pick<RunEnd, 'stopReason' | 'error' | 'ms' | 'usage'>;

export function addUsage(a: Usage, b: Usage): Usage {
  const plus = (x?: number, y?: number): number | undefined => (x === undefined && y === undefined ? undefined : (x ?? 0) + (y ?? 0));
  const cost = a.cost && b.cost?.currency === a.cost.currency ? { ...a.cost, amount: a.cost.amount + b.cost.amount } : (b.cost ?? a.cost);
  return { ...a, ...b, inputTokens: plus(a.inputTokens, b.inputTokens), outputTokens: plus(a.outputTokens, b.outputTokens), cost };
}

export const isCommand = (text: string): boolean => text.startsWith('!');

export async function begin(
  open: OpenThread,
  describeStart: (now: Snapshot) => Promise<Change>,
  takesNotices: boolean,
): Promise<Omit<Begun, 'earlier'>> {
  const { thread } = open;
  open.assertIntact();
  const [now, outside] = await Promise.all([open.capture(), lookOutside(open)]);
  const notices = takesNotices ? thread.facts.untold : [];
  thread.live.outside = outside;
  thread.record(await describeStart(now));
  const conditions = open.project.gate
    .shared(() => projectConditions(open, now.id))
    .catch((error: unknown) => void log('Could not read the conditions', error));
  return { prompt: thread.prompts.at(-1) as PromptRecord, notices, outside, conditions };
}

export async function recordEnd(open: OpenThread, { prompt, outside }: Pick<Begun, 'prompt' | 'outside'>, ending: Ending): Promise<void> {
  const { store, thread } = open;
  const start = thread.snapshots[prompt.record] as Snapshot;
  const [now, outsideNow] = await Promise.all([open.capture({ scan: true }), outside && lookOutside(open)]);
  const files = await differences(store, start, now, false);
  const changed = await changedOutside(open, outside, outsideNow);
  const snapshot = await open.snapshotRecord(now, 'runEnd', `After prompt ${prompt.number}`, prompt.number);
  thread.record({ snapshot, end: { prompt: prompt.number, end: { ...ending, snapshot: now.id, files, changedOutside: changed } } });
}

/** The system's own words for a write that the sandbox refused say neither why, nor where to write. */
async function explainRefusedWrite(thread: Thread, { mode }: AgentChoice, items: Item[]): Promise<string | undefined> {
  const wasRefused = (item: Item): boolean =>
    item.kind === 'tool' && (item.action === 'execute' || item.status === 'failed') && /Read-only file system|\bEROFS\b/.test(item.text);
  if (mode === 'plan' || !items.some(wasRefused)) return undefined;
  try {
    if (!(await thread.context.agents.isolation({ confinement: confinementOf(thread) })).sandboxed) return undefined;
  } catch (error) {
    return void log(`Could not tell whether ${thread.id} is sandboxed`, error);
  }
  return `A write was refused: the sandbox keeps your checkout and its repository read-only. This thread's files are in ${thread.root}.`;
}

/** Runs the agent to its end, however that comes. */
async function runAgent(thread: Thread, begun: Begun, { client, signal }: Call, output: OutputWriter, denied: string[]): Promise<Ending> {
  const { prompt, notices, earlier } = begun;
  const { number, text, choice } = prompt;
  const startedAt = Date.now();
  const over = new AbortController();
  let recorded: Promise<unknown> | undefined;
  const started = (agent: AgentConditions): void => {
    if (notices.length > 0) thread.record({ set: { untold: thread.facts.untold.slice(notices.length) } });
    if (isCommand(text)) return;
    recorded = begun.conditions
      .then((project) => project && recordConditions(thread, number, { ...agent, ...project }))
      .catch((error: unknown) => log('Could not record the conditions', error));
  };
  const host = hostFor(thread, { client, signal, over: over.signal, output, denied, started });
  const attachments = prompt.attachments.map((one) => ({ ...one, path: join(thread.root, one.path) }));
  const request = { text: isCommand(text) ? text.slice(1) : text, notices, resume: earlier !== undefined, attachments };
  let outcome: Omit<Ending, 'ms'>;
  try {
    outcome = await thread.context.agents.run(agentContext(thread, client, choice, earlier ? number : number - 1), request, host);
  } catch (error) {
    outcome = { stopReason: 'error', error: toErrorBody(error), usage: {} };
  }
  if (signal.reason === CUT_OFF) outcome = { stopReason: 'cut_off', usage: outcome.usage };
  over.abort();
  const refused = await explainRefusedWrite(thread, choice, output.items);
  if (refused && outcome.error) outcome.error = { ...outcome.error, message: `${outcome.error.message} ${refused}` };
  else if (refused) output.write({ item: { kind: 'remark', id: `refused-write-${number}`, level: 'warning', text: refused } });
  output.flush();
  await recorded;
  return { ...outcome, ms: Date.now() - startedAt + (earlier?.ms ?? 0), usage: addUsage(earlier?.usage ?? {}, outcome.usage) };
}

/** Records the run's end with its snapshot, and gives the changeset. A run whose files cannot be read has failed, but still ends. */
async function conclude(thread: Thread, begun: Begun, ending: Ending): Promise<Changeset | undefined> {
  const { number, snapshot } = begun.prompt;
  try {
    return await withThread(thread, async (open) => {
      await recordEnd(open, begun, ending);
      return thread.place && refresh(open);
    });
  } catch (error) {
    const failed: RunEnd = { ...ending, stopReason: 'error', error: toErrorBody(error), snapshot, files: [], changedOutside: [] };
    if (thread.prompts[number - 1]?.end) log(`Could not list the changeset of ${thread.id}`, error);
    else thread.recordOrRemember({ end: { prompt: number, end: failed } });
    return undefined;
  }
}

export async function perform(thread: Thread, begun: Begun, policy: Ask['changeset'], call: Call): Promise<RunResult> {
  const { prompt, earlier } = begun;
  const { number } = prompt;
  const output = new OutputWriter(thread, number, earlier ? (readTranscript(thread).at(-1)?.items ?? []) : []);
  thread.live.flushOutput = () => output.flush();
  thread.emit({ type: 'prompt', prompt: promptOf(prompt, output.items) });

  const denied: string[] = [];
  const changeset = await conclude(thread, begun, await runAgent(thread, begun, call, output, denied));
  thread.live.flushOutput = thread.live.outside = undefined;
  const ended = thread.prompts[number - 1] as PromptRecord & { end: RunEnd };
  thread.emit({ type: 'prompt', prompt: promptOf(ended, output.items) });
  showPages(thread);

  const { stopReason, error, usage } = ended.end;
  const settled = changeset ? await settleChangeset(thread, changeset, ended.end, policy ?? 'keep', call) : null;
  return { thread: thread.id, prompt: number, stopReason, text: answerOf(output.items), error, usage, denied, changeset: settled };
}

export function showPages(thread: Thread): void {
  const { archived, named, kind } = thread.facts;
  // With trees off, a thread of named files stands in a folder that is not all its own, such as a home folder.
  const pages = archived || (named && kind === 'off') ? [] : findPages(thread.root);
  if (pages.join() !== thread.pages.join()) thread.emit({ type: 'pages', pages: (thread.pages = pages) });
}
