import type { AgentContext, RunHost } from '../agents/agent';
import { reportAsText, verify } from '../changesets/verify';
import type { AgentChoice, AgentConditions } from '../protocol/agents';
import type { FileChange } from '../protocol/changesets';
import type { Client } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Question, QuestionItem } from '../protocol/transcript';
import { Spellings } from '../snapshots/capture/spellings';
import { modeOf } from '../snapshots/capture/survey';
import { statusOf } from '../snapshots/describe';
import { hashFile } from '../snapshots/disk/hash';
import { stampOf } from '../snapshots/disk/stamps';
import { sameEntry } from '../snapshots/listing';
import { isUnknown } from '../snapshots/snapshot';
import { randomId } from '../system/files';
import { isGitName, onDisk } from '../system/paths';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { asText, readTranscript, type OutputWriter } from '../threads/transcript';
import { workplaceOf } from '../threads/workplace';
import { Tree } from '../trees/tree';

/** `upTo` is how many prompts an agent that starts afresh is told of. */
export function agentContext(thread: Thread, client: Client, choice: AgentChoice, upTo = thread.prompts.length): AgentContext {
  const { context, facts } = thread;
  return {
    workplace: workplaceOf(thread, client),
    stateDir: thread.agentDir,
    config: context.settings.resolve(facts.project).config,
    choice,
    access: context.clients.modelAccess(client),
    mark: facts.mark ?? undefined,
    transcript: () => asText(readTranscript(thread).slice(0, upTo)),
  };
}

export function answer(thread: Thread, question: string, option: string): void {
  const respond = thread.questions.get(question);
  if (!respond) throw new OffshootError('NOT_FOUND', `The question "${question}" is not open. It may have been answered already.`);
  respond(option);
}

interface Audience {
  client: Client;
  signal: AbortSignal;
  /** The agent has ended, however that came about. */
  over: AbortSignal;
  output: OutputWriter;
  /** Collects the questions that nobody was there to answer. */
  denied: string[];
  started(conditions: AgentConditions): void;
}

function ask(thread: Thread, { client, signal: stop, over, output, denied }: Audience, question: Question): Promise<string | null> {
  const signal = AbortSignal.any([stop, over]);
  const item: QuestionItem = { ...question, kind: 'question', id: `question-${randomId()}`, lands: thread.place ? 'tree' : 'checkout' };
  return new Promise((resolve) => {
    const settle = (option: string | null): void => {
      thread.questions.delete(item.id);
      signal.removeEventListener('abort', unanswered);
      output.write({ item: { ...item, answer: { option, by: option === null ? 'nobody' : 'user' } } });
      thread.announce();
      resolve(option);
    };
    const unanswered = (): void => settle(null);
    // A run that a window or a terminal started waits even while that is gone, since it may only be reloading.
    const isUnattended = client.facts.answers === 'none' && !thread.context.clients.hasWindow;
    if (isUnattended) denied.push(question.title);
    if (isUnattended || signal.aborted) return unanswered();
    signal.addEventListener('abort', unanswered);
    thread.questions.set(item.id, (option) => {
      if (!question.options.some(({ id }) => id === option)) {
        throw new OffshootError(
          'BAD_REQUEST',
          `"${option}" is not an answer to this question. Choose one of: ${question.options.map(({ id }) => id).join(', ')}.`,
        );
      }
      settle(option);
    });
    output.write({ item });
    thread.announce();
  });
}

/** How the changeset would list a file that was just read. A capture would scan the whole tree wherever it is not watched. */
async function stagedStatus(open: OpenThread, typed: string): Promise<FileChange['status'] | undefined> {
  const { thread, store, checkout } = open;
  const { place, root, facts, seen = facts.latest } = thread;
  const stamp = stampOf(onDisk(root, typed));
  if (!place || !stamp || typed.split('/').some(isGitName)) return undefined;
  const path = new Spellings(root).of(typed);
  const from = await store.file(facts.base.id, path);
  const isKnown = from ?? (await store.file(seen.id, path));
  if (!isKnown && ((await isUnknown(store, seen, path)) || (await (thread.tree ?? new Tree(checkout, place)).ignores(path))))
    return undefined;
  const id = await hashFile(onDisk(root, path), false, { format: store.format });
  if (typeof id !== 'string') return undefined;
  const change = { path, from, to: { id, mode: modeOf(stamp) } };
  if (sameEntry(from, change.to)) return undefined;
  return statusOf(change);
}

/** What an agent can do during one run. */
export function hostFor(thread: Thread, audience: Audience): RunHost {
  const { client, signal, over, output, started } = audience;
  return {
    signal,
    started,
    marked: (mark) => thread.record({ set: { mark } }),
    output: (step) => output.write(step),
    offer: (offer) => thread.emit({ type: 'offer', offer: (thread.offer = offer) }),
    ask: (question) => ask(thread, audience, question),
    staged: (path) => withThread(thread, (open) => stagedStatus(open, path)),
    verify: async () => reportAsText(await verify(thread, client, AbortSignal.any([signal, over]))),
  };
}
