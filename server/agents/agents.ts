import { join } from 'node:path';
import type { AgentChoice, AgentListing, AgentOffer, AgentSurvey, Isolation, TerminalLaunch } from '../protocol/agents';
import type { CommandResult } from '../protocol/changesets';
import { isRefusal, OffshootError } from '../protocol/errors';
import type { Config } from '../protocol/projects';
import type { Home } from '../system/home';
import { Processes } from '../system/processes';
import type { AgentContext, ConversationMark, ModelAccess, RunHost, RunOutcome, RunRequest, Workplace } from './agent';
import { agentIds, findAgent, namedPrompt, requireReady, type KnownAgent } from './catalog';
import { Commands, type CommandOptions } from './commands';
import { Conversations } from './conversations';
import { bookmarkOf } from './marks';
import { copyConversation } from './pi/conversation-file';
import { providerKeys, PROVIDERS } from './providers';
import { Sandbox } from './sandbox/sandbox';
import { serverModels } from './server-models';
import { refuseShellInPlan, runShell } from './shell';
import { terminalLaunch } from './terminal';

async function listing(agent: KnownAgent, access: ModelAccess): Promise<AgentListing> {
  const { id, name, kind } = agent;
  try {
    await requireReady(agent, access);
    return { id, name, kind, ready: true };
  } catch (error) {
    if (!isRefusal(error, 'NO_MODEL', 'AGENT_FAILED')) throw error;
    return { id, name, kind, ready: false, remedy: error.message };
  }
}

/** Everything that runs in a thread's tree: agents, setup and checks. */
export class Agents {
  private readonly sandbox = new Sandbox();
  private readonly processes: Processes;
  private readonly commands: Commands;
  private readonly conversations: Conversations;

  constructor(home: Home) {
    this.processes = new Processes(join(home.run, 'processes'));
    this.commands = new Commands(this.processes, this.sandbox);
    this.conversations = new Conversations(this.processes, this.sandbox);
  }

  kindOf(agent: string, config: Config): AgentListing['kind'] {
    return findAgent(agent, config).kind;
  }

  /** Uses no network, and starts no agent. */
  async survey(config: Config, access: ModelAccess): Promise<AgentSurvey> {
    const keys = providerKeys(access);
    return {
      agents: await Promise.all(agentIds(config).map((id) => listing(findAgent(id, config), access))),
      defaultAgent: config.defaultAgent,
      systemPrompts: Object.keys(config.prompts),
      providers: PROVIDERS.map(({ id, name }) => ({ id, name, hasKey: id in keys })),
      editorModels: access.editorModels,
      isolation: await this.sandbox.isolation(config.threads.tree === 'on' && config.threads.sandbox === 'on'),
    };
  }

  /** Refuses a choice that cannot run, before anything is recorded. */
  async check(config: Config, choice: AgentChoice, access: ModelAccess): Promise<void> {
    const agent = findAgent(choice.agent, config);
    namedPrompt(choice, config);
    if (agent.kind === 'shell') refuseShellInPlan(choice);
    await requireReady(agent, access);
  }

  serverModels(baseUrl: string): Promise<string[]> {
    return serverModels(baseUrl);
  }

  isolation({ confinement }: Pick<Workplace, 'confinement'>): Promise<Isolation> {
    return this.sandbox.isolation(confinement !== undefined);
  }

  /** Starts the agent ahead of need. Null for shell and terminal. */
  async prepare(context: AgentContext): Promise<AgentOffer | null> {
    const agent = findAgent(context.choice.agent, context.config);
    return agent.kind === 'pi' || agent.kind === 'acp' ? this.conversations.prepare(agent, context) : null;
  }

  /** An abort of `host.signal` always ends it. */
  async run(context: AgentContext, request: RunRequest, host: RunHost): Promise<RunOutcome> {
    const agent = findAgent(context.choice.agent, context.config);
    if (agent.kind === 'shell') return runShell(this.commands, context, request, host);
    if (agent.kind !== 'terminal') return this.conversations.run(agent, context, request, host);
    throw new OffshootError(
      'BAD_REQUEST',
      `${agent.name} runs in a terminal and takes its prompts there. Open it in VS Code, or choose another agent.`,
    );
  }

  /** Copies what a fork needs to outlive its parent. When it is not `native`, the fork is seeded with the transcript. */
  async fork(mark: ConversationMark, fromStateDir: string, toStateDir: string): Promise<{ native: boolean }> {
    const { sessionId, cursor } = bookmarkOf(mark);
    if (cursor === undefined) return { native: false };
    // Other agents keep their conversations in folders of their own.
    return { native: mark.agent !== 'pi' || (await copyConversation(sessionId, cursor, fromStateDir, toStateDir)) };
  }

  runCommand(workplace: Workplace, command: string, options: CommandOptions): Promise<CommandResult> {
    return this.commands.run(workplace, command, options);
  }

  async terminalLaunch({ choice, config, workplace }: AgentContext): Promise<TerminalLaunch> {
    const agent = findAgent(choice.agent, config);
    if (agent.kind === 'terminal') return terminalLaunch(this.sandbox, agent, workplace);
    throw new OffshootError(
      'BAD_REQUEST',
      `${agent.name} does not run in a terminal. Choose "terminal", or an agent defined with "terminal": true.`,
    );
  }

  /** Ends every process of the thread, and waits. */
  async stop(thread: string): Promise<void> {
    await this.conversations.stop(thread);
    await this.processes.stop(thread);
  }

  reapOrphans(): Promise<void> {
    return this.processes.reapOrphans();
  }

  async dispose(): Promise<void> {
    await this.conversations.dispose();
    await this.processes.dispose();
  }
}
