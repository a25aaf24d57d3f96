import {
  client,
  PROTOCOL_VERSION,
  type InitializeResponse,
  type PromptResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk/unstable';
import { version } from '../../../package.json';
import type { AgentConditions, AgentOffer } from '../../protocol/agents';
import { OffshootError } from '../../protocol/errors';
import { digest } from '../../system/hash';
import type { Child } from '../../system/processes';
import { Queue } from '../../system/queue';
import type { AgentContext, ConversationMark, RunHost, RunOutcome, RunRequest } from '../agent';
import { namedPrompt, type KnownAgent } from '../catalog';
import { bookmarkOf, type Bookmark } from '../marks';
import { piSkills, servePi } from '../pi/host';
import { piSetup } from '../pi/launch';
import { Link } from './link';
import { Meter } from './meter';
import { openSession, type Opened } from './open-session';
import { SessionOptions } from './options';
import { rulesHash } from './permissions';
import { composePrompt, PLAN_BRIEF, seedBrief } from './prompt';
import { Turn } from './turn';

const CANCEL_GRACE_MS = 2000;

function sessionKey(mark: ConversationMark | undefined): string {
  return mark ? `${mark.agent} ${mark.thread} ${bookmarkOf(mark).sessionId}` : '';
}

/** One thread's conversation with one running agent. */
export class Conversation {
  private readonly link: Link;
  private readonly options: SessionOptions;
  private readonly meter = new Meter();
  private readonly choosing = new Queue();
  private readonly started: Promise<{ hello: InitializeResponse; opened: Opened }>;
  private sessionId?: string;
  private cursor?: string;
  private turn?: Turn;
  /** Names the mark that it was opened from, and then the one that it last made. */
  private key: string;
  private introduced = false;

  constructor(
    private readonly agent: KnownAgent,
    child: Child,
    context: AgentContext,
  ) {
    const app = client({ name: 'offshoot' })
      .onNotification('session/update', ({ params }) => this.take(params))
      .onRequest('session/request_permission', ({ params }) => this.turn?.permit(params) ?? { outcome: { outcome: 'cancelled' } });
    if (agent.kind === 'pi') servePi(app, () => this.turn);
    this.key = sessionKey(context.mark);
    this.options = new SessionOptions(agent);
    this.link = new Link(agent, child, app);
    this.started = this.start(context);
    this.started.catch(() => this.close());
  }

  get offer(): AgentOffer {
    return this.options.offer;
  }

  /** False once the process has gone, or the thread's conversation went on somewhere else. */
  continues(mark: ConversationMark | undefined): boolean {
    return this.link.alive && this.key === sessionKey(mark);
  }

  async prepare({ choice }: AgentContext): Promise<void> {
    const { opened } = await this.started;
    await this.choosing.run(() => this.options.choose(this.link, opened.session.sessionId, choice));
  }

  async run(context: AgentContext, request: RunRequest, host: RunHost): Promise<RunOutcome> {
    let grace: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      const { sessionId = '', turn } = this;
      if (turn) this.link.call((acp) => acp.notify('session/cancel', { sessionId })).catch(() => undefined);
      grace = setTimeout(() => this.link.abandon('was stopped'), turn ? CANCEL_GRACE_MS : 0);
    };
    host.signal.addEventListener('abort', cancel);
    try {
      await this.prepare(context);
      host.started(await this.conditions(context));
      host.offer(this.offer);
      host.signal.throwIfAborted();
      const { stopReason, usage } = await this.prompt(context, request, host);
      return { stopReason: host.signal.aborted ? 'cancelled' : stopReason, usage: this.meter.read(usage) };
    } catch (error) {
      if (host.signal.aborted) return { stopReason: 'cancelled', usage: {} };
      throw error;
    } finally {
      host.signal.removeEventListener('abort', cancel);
      clearTimeout(grace);
    }
  }

  close(): Promise<void> {
    return this.link.close();
  }

  private async start(context: AgentContext): Promise<{ hello: InitializeResponse; opened: Opened }> {
    const hello = await this.link.ask((acp) =>
      acp.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: 'offshoot', title: 'Offshoot', version },
        clientCapabilities: { session: { cursors: {}, notices: {} } },
        ...(this.agent.kind === 'pi' && { _meta: { setup: piSetup(this.agent, context) } }),
      }),
    );
    if (hello.protocolVersion !== PROTOCOL_VERSION) {
      const versions = `version ${hello.protocolVersion} of the Agent Client Protocol, and Offshoot speaks ${PROTOCOL_VERSION}`;
      throw new OffshootError('AGENT_FAILED', `${this.agent.name} speaks ${versions}. Update the older of the two.`);
    }
    const opened = await openSession(this.link, this.agent, hello.agentCapabilities ?? {}, context);
    this.sessionId = opened.session.sessionId;
    if (context.mark && bookmarkOf(context.mark).sessionId === this.sessionId) this.meter.resumeAt(bookmarkOf(context.mark).cost);
    this.options.opened(opened.session);
    return { hello, opened };
  }

  private async conditions({ choice, config }: AgentContext): Promise<AgentConditions> {
    const { hello } = await this.started;
    const { model = null, thinking = null } = this.offer;
    const prompt = namedPrompt(choice, config);
    return {
      agent: this.agent.id,
      agentVersion: hello.agentInfo?.version ?? null,
      model,
      thinking,
      mode: choice.mode,
      modeRulesHash: rulesHash(choice.mode),
      systemPrompt: prompt ? { name: prompt.name, mode: prompt.mode, hash: digest(prompt.text) } : 'default',
      skills: this.agent.kind === 'pi' ? await this.link.ask(piSkills) : null,
    };
  }

  private async prompt(context: AgentContext, request: RunRequest, host: RunHost): Promise<PromptResponse> {
    const { opened } = await this.started;
    const { sessionId } = opened.session;
    const transcript = !this.introduced && opened.blank ? context.transcript() : '';
    const briefs = this.introduced ? [] : [...opened.briefs, ...(transcript ? [seedBrief(transcript)] : [])];
    const mark = (cursor?: string): void => {
      const state: Bookmark = { sessionId, cwd: context.workplace.cwd, cost: this.meter.total, cursor };
      const made = { agent: this.agent.id, thread: context.workplace.thread, state };
      this.key = sessionKey(made);
      this.introduced = true;
      host.marked(made);
    };
    const turn = new Turn(context, host, {
      answered: () => void (this.introduced || mark()),
      flooded: () => this.link.abandon('sent more output than a run can hold, and was stopped. Ask for less at a time'),
    });
    if (!this.introduced) for (const { level, text } of opened.remarks) turn.remark(level, text);
    if (transcript) turn.remark('info', `${opened.blank}, so it starts a new one, seeded with the transcript.`);
    // A session is worth resuming only once it is known to hold its briefs.
    if (briefs.length === 0) mark();
    if (context.choice.mode === 'plan' && this.options.nativeMode(context.choice) !== 'plan') briefs.push(PLAN_BRIEF);
    if (context.choice.model && this.offer.models.length === 0)
      turn.remark('warning', `${this.agent.name} offers no choice of model, so it uses its own.`);

    const isCommand = this.offer.commands.some(({ id }) => request.text.split(/\s/, 1)[0] === `/${id}`);
    this.turn = turn;
    this.cursor = undefined;
    this.meter.begin();
    try {
      const response = await this.link.call((acp) =>
        acp.request('session/prompt', { sessionId, prompt: composePrompt(request, briefs, isCommand) }),
      );
      if (this.introduced || response.stopReason !== 'cancelled')
        mark(this.agent.kind === 'pi' || this.agent.preset?.forks ? this.cursor : undefined);
      return response;
    } finally {
      this.turn = undefined;
      turn.end();
    }
  }

  private take({ sessionId, update }: SessionNotification): void {
    if (this.sessionId !== undefined && sessionId !== this.sessionId) return;
    if (this.options.take(update)) this.turn?.host.offer(this.offer);
    else if (update.sessionUpdate === 'usage_update') this.meter.take(update);
    else if (update.sessionUpdate === 'cursor_update') this.cursor = update.capabilities?.fork ? update.cursorId : this.cursor;
    else this.turn?.take(update);
  }
}
