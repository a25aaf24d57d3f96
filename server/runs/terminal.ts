import type { TerminalLaunch } from '../protocol/agents';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { assertNoRun } from '../changesets/guards';
import { log } from '../system/log';
import { nameSome } from '../system/paths';
import { withThread, type OpenThread } from '../threads/open';
import { holdFor, isAlive } from '../threads/terminal-hold';
import type { Thread } from '../threads/thread';
import { confinementOf, workplaceOf } from '../threads/workplace';
import { agentContext } from './host';
import { changedOutside, lookOutside } from './outside';
import { showPages } from './perform';
import { wake } from './rebuild';
import { awaitSetup } from './setup';
import { takeSnapshot } from './timeline';

const SETTLE_MS = 1000;

async function noteCheckout(open: OpenThread): Promise<void> {
  const { thread } = open;
  if (thread.outsideOfTerminal || (await thread.context.agents.isolation({ confinement: confinementOf(thread) })).sandboxed) return;
  thread.outsideOfTerminal = await lookOutside(open);
}

async function reportCheckout(open: OpenThread): Promise<void> {
  const { thread } = open;
  const before = thread.outsideOfTerminal;
  thread.outsideOfTerminal = undefined;
  const changed = before ? await changedOutside(open, before, await lookOutside(open)) : [];
  if (changed.length === 0) return;
  const text = `Your checkout changed while the terminal agent ran: ${nameSome(changed)}. If that was not you, the agent wrote outside its tree.`;
  thread.recordOrRemember({ notice: thread.notice('warning', text) });
}

/** The last look at the tree and the checkout, once the terminal agent has gone. */
async function conclude(open: OpenThread): Promise<void> {
  await open.capture({ scan: true });
  await takeSnapshot(open, 'settled');
  showPages(open.thread);
  await reportCheckout(open).catch((error: unknown) => log(`Could not compare the checkout of ${open.thread.id}`, error));
}

export async function terminalLaunch(thread: Thread, agent: string | undefined, call: Call): Promise<TerminalLaunch> {
  await wake(thread, call);
  await withThread(thread, async (open) => open.assertIntact());
  const { cwd, env } = workplaceOf(thread, call.client);
  if (agent === undefined) return { command: '', args: [], cwd, env };
  await awaitSetup(thread);
  if (!thread.facts.terminal) thread.outsideOfTerminal = undefined; // of a launch that never started
  await withThread(thread, (open) => Promise.all([takeSnapshot(open, 'settled'), noteCheckout(open)]));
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
      if (thread.facts.terminal !== terminal) return;
      if (!lives) return conclude(open);
      const { id } = await open.capture();
      if (id === previous) await takeSnapshot(open, 'settled');
      else showPages(thread);
      const isFirstLook = previous === undefined;
      previous = id;
      if (isFirstLook) await noteCheckout(open); // a backend that has restarted can only compare from here on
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
  if (!thread.place?.problem && !thread.facts.archived) await withThread(thread, conclude);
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
