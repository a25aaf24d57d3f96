import { mkdir } from 'node:fs/promises';
import type { AgentOffer } from '../protocol/agents';
import { isRefusal } from '../protocol/errors';
import { digest } from '../system/hash';
import type { Launch, Processes } from '../system/processes';
import { Queue } from '../system/queue';
import type { Conversation } from './acp/conversation';
import type { AgentContext, RunHost, RunOutcome, RunRequest } from './agent';
import { locate, namedPrompt, requireReady, type KnownAgent } from './catalog';
import { piLaunch, piSetup } from './pi/launch';
import { openingsStamp } from './sandbox/repository';
import type { Sandbox } from './sandbox/sandbox';

const IDLE_MS = 10 * 60_000;
/** Each agent takes some 150 MB. */
const MOST_IDLE = 4;
/** They differ between two commands in one shell, and are no reason to restart. */
const VOLATILE = /^(_|PWD|OLDPWD|SHLVL)$/;

interface Seat {
  /** Orders the starting and replacing of its agent. */
  queue: Queue;
  conversation?: Conversation;
  signature?: string;
  running: boolean;
  preparing: number;
  idle?: NodeJS.Timeout;
}

async function vacate(seat: Seat): Promise<void> {
  const { conversation } = seat;
  seat.conversation = undefined;
  await conversation?.close();
}

/** Keeps a process for each active thread: started ahead of need, replaced when its conditions change, stopped when idle. */
export class Conversations {
  /** The least recently used come first. */
  private readonly seats = new Map<string, Seat>();

  constructor(
    private readonly processes: Processes,
    private readonly sandbox: Sandbox,
  ) {}

  async prepare(agent: KnownAgent, context: AgentContext): Promise<AgentOffer | null> {
    const seat = this.seat(context.workplace.thread);
    if (seat.running) return seat.conversation?.offer ?? null;
    seat.preparing++;
    try {
      const conversation = await seat.queue.run(() => this.fill(seat, agent, context));
      await conversation.prepare(context).catch((error: unknown) => {
        // The offer is what lets the user choose a model that exists.
        const lacksChosenModel = isRefusal(error, 'NO_MODEL') && conversation.offer.models.length > 0;
        if (seat.conversation === conversation && !lacksChosenModel) throw error;
      });
      return seat.conversation === conversation ? conversation.offer : null;
    } finally {
      seat.preparing--;
      this.rest(context.workplace.thread, seat);
    }
  }

  async run(agent: KnownAgent, context: AgentContext, request: RunRequest, host: RunHost): Promise<RunOutcome> {
    const seat = this.seat(context.workplace.thread);
    seat.running = true;
    try {
      const conversation = await seat.queue.run(() => this.fill(seat, agent, context));
      return host.signal.aborted ? { stopReason: 'cancelled', usage: {} } : await conversation.run(context, request, host);
    } finally {
      seat.running = false;
      this.rest(context.workplace.thread, seat);
    }
  }

  async stop(thread: string): Promise<void> {
    const seat = this.seats.get(thread);
    this.seats.delete(thread);
    clearTimeout(seat?.idle);
    await seat?.queue.run(() => vacate(seat));
  }

  async dispose(): Promise<void> {
    await Promise.all([...this.seats.keys()].map((thread) => this.stop(thread)));
  }

  private seat(thread: string): Seat {
    const seat = this.seats.get(thread) ?? { queue: new Queue(), running: false, preparing: 0 };
    clearTimeout(seat.idle);
    seat.idle = undefined;
    this.seats.delete(thread);
    this.seats.set(thread, seat);
    return seat;
  }

  private rest(thread: string, seat: Seat): void {
    if (seat.running || seat.preparing > 0 || this.seats.get(thread) !== seat) return;
    seat.idle = setTimeout(() => void this.stop(thread), IDLE_MS).unref();
    for (const [oldest] of [...this.seats].filter(([, { idle }]) => idle).slice(0, -MOST_IDLE)) void this.stop(oldest);
  }

  private async fill(seat: Seat, agent: KnownAgent, context: AgentContext): Promise<Conversation> {
    const { workplace, stateDir, choice, config, access } = context;
    await requireReady(agent, access);
    await mkdir(stateDir, { recursive: true, mode: 0o700 });
    // pi obeys plan mode by itself. For other agents the sandbox sees to it.
    const allowance = { stateDir, writable: agent.writable, readOnly: agent.kind === 'acp' && choice.mode === 'plan' };
    const { confinement } = workplace;
    const launch = await this.launch(agent, context);
    const confined = await this.sandbox.wrap(launch, confinement, allowance);
    const env = Object.entries(launch.env)
      .filter(([name]) => !VOLATILE.test(name))
      .sort();
    const setup = agent.kind === 'pi' && piSetup(agent, context);
    const conditions = [
      agent,
      { ...launch, env },
      confinement,
      allowance,
      confinement && openingsStamp(confinement),
      setup,
      namedPrompt(choice, config),
    ];
    const signature = digest(JSON.stringify(conditions));
    if (seat.signature === signature && seat.conversation?.continues(context.mark)) return seat.conversation;

    await vacate(seat);
    const { Conversation } = await import('./acp/conversation'); // the SDK and its schemas would slow every start of the backend
    seat.signature = signature;
    seat.conversation = new Conversation(agent, this.processes.start(workplace.thread, confined), context);
    return seat.conversation;
  }

  private async launch(agent: KnownAgent, { workplace: { cwd, env } }: AgentContext): Promise<Launch> {
    if (agent.kind === 'pi') return piLaunch(agent, cwd, env);
    return { command: await locate(agent, env), args: agent.args ?? [], cwd, env: { ...env, ...agent.preset?.env, ...agent.env } };
  }
}
