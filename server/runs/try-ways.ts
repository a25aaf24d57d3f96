import type { Call } from '../protocol/connection';
import { OffshootError, toErrorBody } from '../protocol/errors';
import type { Params } from '../protocol/requests';
import { randomId } from '../system/files';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { fork } from './fork';
import { ask } from './prompt';
import { chosen, titleFrom } from './request';
import { awaitSetup } from './setup';

/** Sends one prompt to several forks at once. */
export async function tryWays(parent: Thread, { text, attachments, ways }: Params<'thread/tryWays'>, call: Call): Promise<Thread[]> {
  const { context, facts } = parent;
  if (!parent.place)
    throw new OffshootError(
      'BAD_REQUEST',
      'With trees off, forks share the checkout and would overwrite each other. Use a thread with a tree.',
    );
  if (ways.length === 0 || !text.trim())
    throw new OffshootError('BAD_REQUEST', 'Give a prompt, and at least one agent or model to try it with.');
  const { config } = context.settings.resolve(facts.project);
  const choices = ways.map((way) => chosen(context, config, facts.choice, way));
  for (const choice of choices) await context.agents.check(config, choice, context.clients.modelAccess(call.client));

  await awaitSetup(parent);
  const trial = randomId();
  const forks = await withThread(parent, async (open) => {
    const made: Thread[] = [];
    for (const choice of choices)
      made.push(await fork(open, { now: true }, call, { trial, choice, title: `${choice.model ?? choice.agent}: ${titleFrom(text)}` }));
    return made;
  });
  for (const child of forks) {
    const run = async (): Promise<unknown> => ask(child, { text, attachments }, { ...call, signal: new AbortController().signal });
    run().catch((error: unknown) =>
      child.recordOrRemember({ set: { draft: text }, notice: child.notice('warning', toErrorBody(error).message) }),
    );
  }
  return forks;
}
