import {
  RequestError,
  type AgentContext,
  type ContentBlock,
  type PromptResponse,
  type ResumeSessionRequest,
  type SessionConfigOption,
  type SessionUpdate,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk/unstable';
import type { AssistantMessage } from '@earendil-works/pi-ai';
import {
  createAgentSession,
  SessionManager,
  SettingsManager,
  type AgentSession,
  type AgentSessionEvent,
} from '@earendil-works/pi-coding-agent';
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { HashedFile } from '../../protocol/agents';
import { digest } from '../../system/hash';
import { PLAN_BRIEF } from '../acp/prompt';
import { shownPath } from '../paths';
import { conversationFile } from './conversation-file';
import { modelId, Models, sourceOf } from './models';
import { createResources } from './resources';
import { createTools, READ_ONLY_TOOLS } from './tools';
import { toUpdate } from './updates';
import { METHODS, type PiSetup } from './wire';

type Opening = Partial<ResumeSessionRequest> & { cwd: string };

/** pi would otherwise run a project's `.pi/extensions`, and send paid requests between runs to keep a cache warm. */
function safeSettings(): SettingsManager {
  return SettingsManager.inMemory(
    { cacheWarming: 'off', retry: { maxRetries: 3, baseDelayMs: 500 }, images: { autoResize: false } },
    { projectTrusted: false },
  );
}

function openLog(stateDir: string, { cwd, sessionId }: Opening): SessionManager {
  if (sessionId === undefined) return SessionManager.create(cwd, stateDir);
  const file = conversationFile(stateDir, sessionId);
  if (!existsSync(file)) throw RequestError.resourceNotFound(sessionId);
  return SessionManager.open(file, stateDir, cwd);
}

function asText(block: ContentBlock): string {
  if (block.type === 'resource_link') return `\n[Attached file: ${fileURLToPath(block.uri)}]`;
  return block.type === 'text' ? block.text : '';
}

async function permit(client: AgentContext, sessionId: string, toolCall: ToolCallUpdate): Promise<void> {
  const { outcome } = await client.request('session/request_permission', {
    sessionId,
    toolCall,
    options: [
      { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
      { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
    ],
  });
  if (outcome.outcome !== 'selected' || outcome.optionId !== 'allow')
    throw new Error('The user did not allow this. Do not try it another way.');
}

/** The one adapter between pi's own API and the Agent Client Protocol. */
export class PiSession {
  private mode = 'default';
  private cancelled = false;
  private reply?: AssistantMessage;

  private constructor(
    readonly id: string,
    private readonly pi: AgentSession,
    private readonly models: Models,
    private readonly client: AgentContext,
    private readonly root: string,
  ) {
    pi.subscribe((event) => this.take(event));
    this.announceCommands();
    this.announceUsage();
  }

  static async open(setup: PiSetup, opening: Opening, client: AgentContext): Promise<PiSession> {
    const { root } = setup;
    const { cwd } = opening;
    const sessionManager = openLog(setup.stateDir, opening);
    const id = basename(sessionManager.getSessionFile() ?? '');
    const settingsManager = safeSettings();
    const resourceLoader = createResources(root, cwd, settingsManager, opening.systemPrompt);
    const [models] = await Promise.all([Models.load(setup, client), resourceLoader.reload()]);
    const customTools = createTools({
      root,
      cwd,
      readable: () =>
        resourceLoader
          .getSkills()
          .skills.map(({ baseDir }) => baseDir)
          .filter((folder) => shownPath(root, folder) === folder),
      permit: (call) => permit(client, id, call),
      staged: async (path) => (await client.request<{ status?: string }>(METHODS.staged, { path })).status,
      verify: async (cancellationSignal) =>
        (await client.request<{ report: string }>(METHODS.verify, {}, { cancellationSignal, stopWaitingOnCancel: true })).report,
    });
    const parts = { sessionManager, settingsManager, resourceLoader, customTools, tools: customTools.map(({ name }) => name) };
    const { session } = await createAgentSession({ ...parts, cwd, modelRuntime: models.runtime, model: await models.initial() });
    return new PiSession(id, session, models, client, root);
  }

  get options(): SessionConfigOption[] {
    const { model, thinkingLevel } = this.pi;
    const named = (values: string[]): { value: string; name: string }[] => values.map((value) => ({ value, name: value }));
    const select = (category: string, currentValue: string, options: { value: string; name: string }[]): SessionConfigOption => ({
      type: 'select',
      id: category,
      name: category,
      category,
      currentValue,
      options,
    });
    return [
      select(
        'model',
        model ? modelId(model) : '',
        this.models.all.map((each) => ({ value: modelId(each), name: each.name, description: sourceOf(each) })),
      ),
      select('mode', this.mode, named(['default', 'plan'])),
      ...(this.pi.supportsThinking() ? [select('thought_level', thinkingLevel, named(this.pi.getAvailableThinkingLevels()))] : []),
    ];
  }

  async choose(option: string, value: string): Promise<SessionConfigOption[]> {
    if (option === 'mode') this.mode = value;
    if (option === 'thought_level') this.pi.setThinkingLevel(value as AgentSession['thinkingLevel']);
    if (option === 'model') {
      const model = await this.models.find(value);
      if (!model) throw RequestError.invalidParams(undefined, `no model "${value}"`);
      await this.pi.setModel(model);
    }
    return this.options;
  }

  /** Reads skills and context files again, and gives the skills. */
  async reload(): Promise<HashedFile[]> {
    await this.pi.reload();
    this.announceCommands();
    return this.pi.resourceLoader
      .getSkills()
      .skills.map(({ filePath }) => ({ path: shownPath(this.root, filePath), hash: digest(readFileSync(filePath)) }));
  }

  async prompt(blocks: ContentBlock[]): Promise<PromptResponse> {
    const before = this.pi.getSessionStats().tokens;
    const reply = await this.converse(blocks);
    const { tokens } = this.pi.getSessionStats();
    this.announceUsage();
    const cursorId = this.pi.sessionManager.getLeafId();
    if (cursorId) this.send({ sessionUpdate: 'cursor_update', cursorId, capabilities: { fork: {} }, anchor: { type: '_end' } });
    if (!this.cancelled && reply?.stopReason === 'error' && this.pi.model)
      throw this.models.failure(this.pi.model, reply.errorMessage ?? 'no reason');
    const used = (kind: keyof typeof tokens): number => tokens[kind] - before[kind];
    const usage = {
      totalTokens: used('total'),
      inputTokens: used('input'),
      outputTokens: used('output'),
      cachedReadTokens: used('cacheRead'),
      cachedWriteTokens: used('cacheWrite'),
    };
    return {
      stopReason: this.cancelled ? 'cancelled' : reply?.stopReason === 'length' ? 'max_tokens' : 'end_turn',
      usage: usage.totalTokens > 0 ? usage : null,
    };
  }

  async cancel(): Promise<void> {
    this.cancelled = true;
    this.pi.abortCompaction();
    await this.pi.abort();
  }

  /** Gives the model's last message. */
  private async converse(blocks: ContentBlock[]): Promise<AssistantMessage | undefined> {
    const isBrief = (block: ContentBlock): boolean => block.annotations?.audience?.includes('assistant') ?? false;
    const briefs = blocks.filter(isBrief).map(asText);
    const text = blocks
      .filter((block) => !isBrief(block))
      .map(asText)
      .join('');
    const planning = this.mode === 'plan';
    this.cancelled = false;
    this.reply = undefined;
    this.pi.setActiveToolsByName(planning ? READ_ONLY_TOOLS : this.pi.getAllTools().map(({ name }) => name));
    if (planning) briefs.push(PLAN_BRIEF);
    if (briefs.length > 0) await this.pi.sendCustomMessage({ customType: 'offshoot', content: briefs.join('').trim(), display: false });
    const compact = /^\/compact(?:\s+|$)([^]*)/.exec(text);
    await (compact ? this.compact(compact[1] || undefined) : this.pi.prompt(text));
    return this.reply;
  }

  private async compact(focus: string | undefined): Promise<void> {
    await this.pi.compact(focus).catch(({ message }: Error) => {
      this.send({
        sessionUpdate: 'notice',
        severity: 'warning',
        title: `The conversation was not summarised: ${this.models.withoutKeys(message)}.`,
      });
    });
  }

  private take(event: AgentSessionEvent): void {
    if (event.type === 'message_end' && event.message.role === 'assistant') {
      // Before pi writes it to the conversation file.
      event.message.errorMessage &&= this.models.withoutKeys(event.message.errorMessage);
      this.reply = event.message;
    }
    const update = toUpdate(event);
    if (update) this.send(update);
  }

  private announceUsage(): void {
    const { cost, contextUsage } = this.pi.getSessionStats();
    this.send({
      sessionUpdate: 'usage_update',
      used: contextUsage?.tokens ?? 0,
      size: contextUsage?.contextWindow ?? 0,
      cost: { amount: cost, currency: 'USD' },
    });
  }

  private announceCommands(): void {
    const skills = this.pi.resourceLoader.getSkills().skills.map(({ name, description }) => ({ name: `skill:${name}`, description }));
    const templates = this.pi.promptTemplates.map(({ name, description }) => ({ name, description }));
    const compact = { name: 'compact', description: 'Summarise the conversation so far, to make room' };
    this.send({ sessionUpdate: 'available_commands_update', availableCommands: [compact, ...templates, ...skills] });
  }

  private send(update: SessionUpdate): void {
    this.client.notify('session/update', { sessionId: this.id, update }).catch(() => undefined); // the backend has gone, and so will this process
  }
}
