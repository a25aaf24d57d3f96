import type { TerminalLaunch } from '../protocol/agents';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { assertNoRun } from '../changesets/guards';
import { log } from '../system/log';
import { withThread } from '../threads/open';
import { holdFor, isAlive } from '../threads/terminal-hold';
import type { Thread } from '../threads/thread';
import { workplaceOf } from '../threads/workplace';
import { agentContext } from './host';
import { showPages } from './perform';
import { wake } from './rebuild';
import { awaitSetup } from './setup';
import { takeSnapshot } from './timeline';

const SETTLE_MS = 1000;

export async function terminalLaunch(thread: Thread, agent: string | undefined, call: Call): Promise<TerminalLaunch> {
  await wake(thread, call);
  await withThread(thread, async (open) => open.assertIntact());
  const { cwd, env } = workplaceOf(thread, call.client);
  if (agent === undefined) return { command: '', args: [], cwd, env };
  await awaitSetup(thread);
  await withThread(thread, (open) => takeSnapshot(open, 'settled'));
  return thread.context.agents.terminalLaunch(agentContext(thread, call.client, { ...thread.facts.choice, agent }));
}

/** Takes a snapshot whenever the files have stayed the same for a moment, for as long as the terminal agent lives. */
export function followTerminal(thread: Thread): void {
  const { terminal } = thread.facts;
  let previous: string | undefined;
  const look = async (): Promise<void> => {
    if (!terminal || thread.deleted || thread.facts.terminal !== terminal) return;
    const lives = isAlive(terminal);
    await withThread(thread, async (open) => {
      const { id } = await open.capture({ scan: !lives });
      if (id === previous || !lives) await takeSnapshot(open, 'settled');
      if (id !== previous) showPages(thread);
      previous = id;
    }).catch((error: unknown) => log(`Could not take a snapshot of ${thread.id}`, error));
    if (lives) setTimeout(() => void look(), SETTLE_MS).unref();
  };
  setTimeout(() => void look(), SETTLE_MS).unref();
}

export function terminalStarted(thread: Thread, pid: number): void {
  if (!Number.isInteger(pid) || pid < 2) throw new OffshootError('BAD_REQUEST', `${pid} is not the id of a terminal's process.`);
  thread.record({ set: { terminal: holdFor(pid) } });
  followTerminal(thread);
}

export async function terminalEnded(thread: Thread): Promise<void> {
  thread.record({ set: { terminal: null } });
  if (!thread.place?.problem) await withThread(thread, (open) => open.capture({ scan: true }).then(() => takeSnapshot(open, 'settled')));
}

/** Clears the mark of a holder that is gone. */
export async function release(thread: Thread): Promise<boolean> {
  const { terminal, title } = thread.facts;
  assertNoRun(thread);
  if (terminal && isAlive(terminal))
    throw new OffshootError('RUN_ACTIVE', `The terminal agent in "${title}" is still running (process ${terminal.pid}). End it first.`);
  if (terminal) await terminalEnded(thread);
  return terminal !== null;
}
