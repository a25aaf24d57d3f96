import type {
  AvailableCommand,
  NewSessionResponse,
  SessionConfigOption,
  SessionModeState,
  SessionUpdate,
} from '@agentclientprotocol/sdk/unstable';
import type { AgentChoice, AgentOffer, PickerOption } from '../../protocol/agents';
import { OffshootError } from '../../protocol/errors';
import type { KnownAgent } from '../catalog';
import { clip } from '../text';
import { Declined, type Link } from './link';

type Category = 'model' | 'thought_level' | 'mode';
type Select = Extract<SessionConfigOption, { type: 'select' }>;

const LISTED = 12;

function picker(id: string, name: string, description?: string | null): PickerOption {
  return { id, name: clip(name, 200), ...(description ? { description: clip(description, 400) } : {}) };
}

function choices(select: Select | undefined): PickerOption[] {
  const flat = (select?.options ?? []).flatMap((option) => ('group' in option ? option.options : [option]));
  return flat.map(({ value, name, description }) => picker(value, name, description));
}

/** A session's model, thinking level, mode and slash commands, as the agent last told them. */
export class SessionOptions {
  private config: SessionConfigOption[] = [];
  private modes?: SessionModeState | null;
  private commands: AvailableCommand[] = [];
  /** The agent's own first choices, for when the user makes none. */
  private defaults: Partial<Record<Category, string>> = {};

  constructor(private readonly agent: KnownAgent) {}

  get offer(): AgentOffer {
    return {
      agent: this.agent.id,
      models: choices(this.select('model')),
      model: this.select('model')?.currentValue,
      thinkingLevels: choices(this.select('thought_level')),
      thinking: this.select('thought_level')?.currentValue,
      commands: this.commands.slice(0, 500).map(({ name, description }) => picker(name, name, description)),
    };
  }

  opened({ configOptions, modes }: Omit<NewSessionResponse, 'sessionId'>): void {
    this.config = configOptions ?? this.config;
    this.modes = modes;
    const mode = this.select('mode')?.currentValue ?? modes?.currentModeId;
    this.defaults = { model: this.select('model')?.currentValue, mode: mode === 'plan' ? undefined : mode };
  }

  /** True when the update was one of its own. */
  take(update: SessionUpdate): boolean {
    if (update.sessionUpdate === 'config_option_update') this.config = update.configOptions;
    else if (update.sessionUpdate === 'available_commands_update') this.commands = update.availableCommands;
    else return false;
    return true;
  }

  async choose(link: Link, sessionId: string, choice: AgentChoice): Promise<void> {
    const set = async (category: Category, value: string): Promise<void> => {
      const select = this.select(category);
      if (!select || (select.currentValue === value && category !== 'mode')) return;
      const answer = await link.ask((agent) => agent.request('session/set_config_option', { sessionId, configId: select.id, value }));
      this.config = answer.configOptions;
    };
    const model = choice.model ?? this.agent.model ?? this.defaults.model;
    if (model)
      await set('model', model).catch((error: unknown) => Promise.reject(error instanceof Declined ? this.noSuchModel(model) : error));
    if (choice.thinking && this.offer.thinkingLevels.some(({ id }) => id === choice.thinking)) await set('thought_level', choice.thinking);

    const modeId = this.nativeMode(choice);
    if (!modeId) return;
    // Set every time: after an "always allow", some agents change their mode without saying so.
    if (this.select('mode')) await set('mode', modeId);
    else await link.ask((agent) => agent.request('session/set_mode', { sessionId, modeId }));
  }

  /** The agent's own mode that makes it ask, or plan. */
  nativeMode({ mode }: AgentChoice): string | undefined {
    const offered = [...choices(this.select('mode')), ...(this.modes?.availableModes ?? [])].map(({ id }) => id);
    const wanted = [this.agent.preset?.modes?.[mode], ...(mode === 'plan' ? ['plan'] : []), 'default', this.defaults.mode];
    return wanted.find((id) => id !== undefined && offered.includes(id));
  }

  private select(category: Category): Select | undefined {
    return this.config.find((option): option is Select => option.type === 'select' && option.category === category);
  }

  private noSuchModel(model: string): OffshootError {
    const ids = this.offer.models.map(({ id }) => id);
    const rest = ids.length > LISTED ? ` and ${ids.length - LISTED} more` : '';
    return new OffshootError(
      'NO_MODEL',
      `${this.agent.name} has no model "${model}". Choose from ${ids.slice(0, LISTED).join(', ')}${rest}.`,
    );
  }
}
