import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { bringIn } from '../changesets/update';
import type { AgentChoice } from '../protocol/agents';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Ask, Params } from '../protocol/requests';
import type { Attachment, RunResult } from '../protocol/threads';
import type { Snapshot } from '../snapshots/snapshot';
import { childPath, coveringPath } from '../system/paths';
import { relativePath } from '../threads/choose';
import type { Change } from '../threads/log';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { begin, isCommand, perform, type Begun } from './perform';
import { wake } from './rebuild';
import { chosen, mentionedIn, namedPaths, titleFrom } from './request';
import { awaitSetup } from './setup';

function inTree({ root, facts }: Thread, attachment: Attachment): Attachment {
  const typed = isAbsolute(attachment.path) ? attachment.path : childPath(facts.subfolder, attachment.path);
  return { ...attachment, path: relativePath(typed, [root, facts.checkout]) };
}

/** In a thread that holds only named files, a prompt brings in those that it names. */
async function takeInNamed(open: OpenThread, text: string, attachments: Attachment[]): Promise<void> {
  const { thread } = open;
  const { named, checkout, conflicts } = thread.facts;
  if (!named) return;
  const isNew = (path: string): boolean => !coveringPath(new Set(named), path) && existsSync(join(checkout, path));
  const more = namedPaths([...attachments.map(({ path }) => path), ...mentionedIn(text, checkout)].filter(isNew), checkout);
  if (more.length === 0) return;
  await open.checkout.capture([...named, ...more]); // refuses what is past a limit before it is recorded
  thread.record({ set: { named: [...named, ...more] } });
  if (thread.place && conflicts.length === 0) await bringIn(open, false);
}

/** Holds the thread from the first check to the last step of an unattended landing. */
function hold(
  thread: Thread,
  policy: Ask['changeset'],
  choice: AgentChoice,
  call: Call,
  start: (open: OpenThread) => Promise<Begun>,
): Promise<RunResult> {
  const { context, facts } = thread;
  if (thread.activity('run'))
    throw new OffshootError('RUN_ACTIVE', `A run is already live in "${facts.title}". Wait for it to end, or stop it.`);
  if (policy && choice.mode === 'plan')
    throw new OffshootError('BAD_REQUEST', 'Plan mode changes no files, so it has no changeset to land or keep. Leave that option out.');
  if (policy === 'auto' && !thread.place)
    throw new OffshootError(
      'BAD_REQUEST',
      'With trees off, edits land at once and no checks can hold them back. Use a thread with a tree.',
    );
  return thread.during('run', async (stop) => {
    const signal = AbortSignal.any([stop, call.signal]);
    const { config } = context.settings.resolve(facts.project);
    if (context.agents.kindOf(choice.agent, config) === 'terminal')
      throw new OffshootError(
        'BAD_REQUEST',
        `The agent "${choice.agent}" takes its prompts in its terminal. Open it there, or choose another agent.`,
      );
    await context.agents.check(config, choice, context.clients.modelAccess(call.client));
    await awaitSetup(await wake(thread, { ...call, signal }));
    signal.throwIfAborted();
    return perform(thread, await withThread(thread, start), policy, { ...call, signal });
  });
}

export function ask(thread: Thread, request: Ask, call: Call): Promise<RunResult> {
  const { context, facts } = thread;
  const { text } = request;
  const { config } = context.settings.resolve(facts.project);
  if (!text.replace(/^!/, '').trim()) throw new OffshootError('BAD_REQUEST', 'The prompt is empty.');
  if (Buffer.byteLength(text) > config.limits.inputBytes) {
    throw new OffshootError(
      'LIMIT_EXCEEDED',
      `The prompt is larger than ${config.limits.inputBytes} bytes (limits.inputBytes). Put the text in a file, and name that.`,
    );
  }
  const kept = changedChoice(thread, request.choice);
  const choice: AgentChoice = isCommand(text) ? { agent: 'shell', mode: kept.mode } : kept;
  const attachments = (request.attachments ?? []).map((attachment) => inTree(thread, attachment));

  return hold(thread, request.changeset, choice, call, async (open) => {
    await takeInNamed(open, text, attachments);
    const number = thread.prompts.length + 1;
    const describeStart = async (now: Snapshot): Promise<Change> => ({
      snapshot: await open.snapshotRecord(now, 'prompt', `Before prompt ${number}`, number),
      prompt: {
        number,
        text,
        attachments,
        at: new Date().toISOString(),
        choice,
        snapshot: now.id,
        record: thread.snapshots.length,
        end: null,
      },
      set: {
        choice: kept,
        draft: null,
        ...(!thread.facts.titled && { title: titleFrom(text), titled: true }),
        ...(isCommand(text) && thread.telling(`The user ran this command among your files: ${text.slice(1, 500)}`)),
      },
    });
    return begin(open, describeStart, choice.agent !== 'shell');
  });
}

/** The system prompt is part of the conversation, so it is fixed by the first request. */
function changedChoice(thread: Thread, change: Partial<AgentChoice> | undefined): AgentChoice {
  const { context, facts } = thread;
  const choice = chosen(context, context.settings.resolve(facts.project).config, facts.choice, change);
  if (choice.systemPrompt === facts.choice.systemPrompt || !facts.mark) return choice;
  throw new OffshootError(
    'BAD_REQUEST',
    `"${facts.title}" has made its first request, so its system prompt is fixed. Start a new thread for another.`,
  );
}

export function retitleOrChoose(thread: Thread, { title, choice }: Params<'thread/update'>): void {
  if (title !== undefined && !titleFrom(title)) throw new OffshootError('BAD_REQUEST', 'The title is empty.');
  thread.record({
    set: { ...(choice && { choice: changedChoice(thread, choice) }), ...(title && { title: titleFrom(title, Infinity), titled: true }) },
  });
}

export function continueRun(thread: Thread, policy: Ask['changeset'], call: Call): Promise<RunResult> {
  const last = thread.prompts.at(-1);
  const earlier = last?.end;
  if (!thread.activity('run') && (!last || !earlier || earlier.stopReason === 'end_turn')) {
    throw new OffshootError('NOTHING_TO_DO', `"${thread.facts.title}" has no run that was cut off. Send a new prompt.`);
  }
  // The user may have fixed a failed run by picking another model.
  const choice = last && isCommand(last.text) ? last.choice : thread.facts.choice;
  return hold(thread, policy, choice, call, async (open) => {
    const number = thread.prompts.length;
    const describeStart = async (now: Snapshot): Promise<Change> => ({
      snapshot: await open.snapshotRecord(now, 'safety', `Before continuing prompt ${number}`, number),
      end: { prompt: number, end: null },
    });
    const begun = await begin(open, describeStart, choice.agent !== 'shell');
    return { ...begun, prompt: { ...begun.prompt, choice }, earlier: earlier ?? undefined };
  });
}
