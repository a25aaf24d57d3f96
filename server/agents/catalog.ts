import which from 'which';
import type { AgentChoice, AgentListing } from '../protocol/agents';
import { OffshootError } from '../protocol/errors';
import type { AgentDefinition, Config, NamedPrompt } from '../protocol/projects';
import type { ModelAccess } from './agent';
import { expandHome } from './paths';
import { PRESETS, type Preset } from './presets';
import { providerKeys } from './providers';

/** An agent as its preset and the config define it. */
export interface KnownAgent extends AgentDefinition {
  id: string;
  name: string;
  kind: AgentListing['kind'];
  preset?: Preset;
}

const OWN: Record<string, string> = { pi: 'pi', shell: 'Shell', terminal: 'Terminal' };

export function agentIds(config: Config): string[] {
  return [...new Set(['pi', ...Object.keys(PRESETS), ...Object.keys(config.agents), 'shell', 'terminal'])];
}

export function findAgent(id: string, config: Config): KnownAgent {
  const ids = agentIds(config);
  if (!ids.includes(id))
    throw new OffshootError(
      'BAD_REQUEST',
      `There is no agent "${id}". Choose from ${ids.join(', ')}, or define it under "agents" in the config.`,
    );
  const definition = config.agents[id] ?? {};
  const own = OWN[id];
  if (own) return { ...definition, id, name: own, kind: id as AgentListing['kind'] };
  if (definition.terminal) return { ...definition, id, name: id, kind: 'terminal' };
  const preset = PRESETS[id];
  const launch = definition.command ? {} : { command: preset?.command, args: preset?.args };
  return { ...launch, ...definition, id, name: preset?.name ?? id, kind: 'acp', preset };
}

export function namedPrompt({ systemPrompt: name }: AgentChoice, { prompts }: Config): (NamedPrompt & { name: string }) | undefined {
  if (name === undefined) return undefined;
  const prompt = Object.hasOwn(prompts, name) ? prompts[name] : undefined;
  if (prompt) return { ...prompt, name };
  const known = Object.keys(prompts);
  const remedy = known.length > 0 ? `Choose from ${known.join(', ')}, or define it` : 'Define it';
  throw new OffshootError('BAD_REQUEST', `There is no system prompt "${name}". ${remedy} under "prompts" in the config.`);
}

/** The full path of the agent's command, on the PATH that it will run with. */
export async function locate({ id, name, command, env: own, preset }: KnownAgent, env: Record<string, string>): Promise<string> {
  if (!command) throw new OffshootError('AGENT_FAILED', `The agent "${id}" has no command. Set agents.${id}.command in the config.`);
  const { PATH, Path } = { ...env, ...own };
  const found = await which(expandHome(command), { path: PATH ?? Path, nothrow: true });
  if (found) return found;
  const install = preset?.command === command ? `Install it with "npm install -g ${preset.package}"` : 'Install it';
  throw new OffshootError(
    'AGENT_FAILED',
    `${name} is not installed: "${command}" was not found. ${install}, or set agents.${id}.command to its full path.`,
  );
}

/** Throws what keeps the agent from running, as far as that is known without starting it. */
export async function requireReady(agent: KnownAgent, access: ModelAccess): Promise<void> {
  if (agent.kind === 'acp' || (agent.kind === 'terminal' && agent.command)) await locate(agent, access.env);
  if (agent.kind !== 'pi' || agent.baseUrl || access.editorModels.length > 0) return;
  if (Object.keys(providerKeys({ keys: access.keys, env: { ...access.env, ...agent.env } })).length > 0) return;
  throw new OffshootError(
    'NO_MODEL',
    'pi has no model. Set a provider\'s key (such as ANTHROPIC_API_KEY, or "Offshoot: Set API Key" in VS Code), ' +
      'point agents.pi.baseUrl at an OpenAI-compatible server, or choose another agent. The shell agent needs no model.',
  );
}
