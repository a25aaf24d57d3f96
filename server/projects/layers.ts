import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative, resolve } from 'node:path';
import { DEFAULT_LIMITS, type AgentDefinition, type Config, type ConfigLayer, type ConfigValue } from '../protocol/projects';
import { digest } from '../system/hash';
import type { Settings } from './config-text';

export interface Layer {
  layer: ConfigLayer;
  file: string | null;
  settings: Settings;
}

const DEFAULTS = {
  threads: { tree: 'on', scope: 'folder', spares: 1, copy: [], setup: [], sandbox: 'on' },
  verify: { commands: [], dependencies: [] },
  agents: { default: 'pi' },
  limits: DEFAULT_LIMITS,
} satisfies Settings;

export const DEFAULT_LAYER: Layer = { layer: 'default', file: null, settings: DEFAULTS };

function namesProject(entry: string, project: string): boolean {
  const path = resolve(entry.replace(/^~/, () => homedir()));
  try {
    return relative(realpathSync.native(path), project) === '';
  } catch {
    return false; // a project that is gone or out of reach is not this one
  }
}

/** The user's settings as they hold for one project: its entry in `threads.projects` replaces `threads.tree`. */
export function forProject(settings: Settings, project: string): Settings {
  const tree = Object.entries(settings.threads?.projects ?? {}).findLast(([entry]) => namesProject(entry, project))?.[1];
  return tree ? { ...settings, threads: { ...settings.threads, tree } } : settings;
}

/** Every value that a file sets, by dotted key. These are the units that a stronger layer replaces. */
export function entriesOf({ threads, verify, agents = {}, prompts, limits }: Settings): [string, unknown][] {
  const under = (group: string, values: object = {}): [string, unknown][] =>
    Object.entries(values).map(([name, value]) => [`${group}.${name}`, value]);
  const agentEntries = Object.entries(agents).flatMap(([name, agent]) =>
    typeof agent === 'string' ? under('agents', { [name]: agent }) : under(`agents.${name}`, agent),
  );
  return [
    ...under('threads', threads),
    ...under('verify', verify),
    ...agentEntries,
    ...under('prompts', prompts),
    ...under('limits', limits),
  ];
}

/** `layers` is weakest first. */
export function valuesOf(layers: Layer[]): ConfigValue[] {
  const values = new Map<string, ConfigValue>();
  for (const { layer, file, settings } of layers) {
    for (const [key, value] of entriesOf(settings)) values.set(key, { key, value, layer, file });
  }
  return [...values.values()];
}

/** `layers` is weakest first. `included` holds the patterns of `.worktreeinclude`. */
export function merge(layers: Layer[], included: string[]): Config {
  const config: Config = {
    threads: DEFAULTS.threads,
    verify: DEFAULTS.verify,
    defaultAgent: '',
    agents: {},
    prompts: {},
    limits: DEFAULTS.limits,
  };
  const agents = new Map<string, AgentDefinition>();
  const prompts = new Map<string, Config['prompts'][string]>();
  for (const { settings } of layers) {
    const { projects, ...threads } = settings.threads ?? {};
    config.threads = { ...config.threads, ...threads };
    config.verify = { ...config.verify, ...settings.verify };
    config.limits = { ...config.limits, ...settings.limits };
    for (const [name, agent] of Object.entries(settings.agents ?? {})) {
      if (typeof agent === 'string') config.defaultAgent = agent;
      else agents.set(name, { ...agents.get(name), ...agent });
    }
    for (const [name, prompt] of Object.entries(settings.prompts ?? {})) {
      prompts.set(
        name,
        typeof prompt === 'string' ? { text: prompt, mode: 'append' } : { text: prompt.text, mode: prompt.mode ?? 'append' },
      );
    }
  }
  const threads = { ...config.threads, copy: [...config.threads.copy, ...included] };
  return { ...config, threads, agents: Object.fromEntries(agents), prompts: Object.fromEntries(prompts) };
}

/** The order of keys in a file makes no difference to it. */
export function hashOf(config: Config): string {
  const sorted = (_key: string, value: unknown): unknown =>
    value instanceof Array || typeof value !== 'object'
      ? value
      : Object.fromEntries(Object.entries(value ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)));
  return digest(JSON.stringify(config, sorted));
}
