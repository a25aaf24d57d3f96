import type { Backend } from '../protocol/connection';
import type { SetupReport, ThreadSummary } from '../protocol/threads';

/** A new thread once its setup has ended, so that a script finds the tree ready. A setup that failed is reported, not thrown. */
export async function onceSetUp(
  backend: Pick<Backend, 'call'>,
  made: ThreadSummary,
): Promise<ThreadSummary & { setup: SetupReport | null }> {
  const setup = await backend.call('tree/awaitSetup', { thread: made.id });
  return { ...(setup ? await backend.call('thread/summary', { thread: made.id }) : made), setup };
}
