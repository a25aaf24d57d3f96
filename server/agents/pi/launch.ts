import { bundlePath } from '../../system/bundle';
import type { Launch } from '../../system/processes';
import type { AgentContext } from '../agent';
import type { KnownAgent } from '../catalog';
import { providerKeys, PROVIDERS } from '../providers';
import type { PiSetup } from './wire';

/** Keys are left out of its environment, where its shell could print them into the thread. */
export function piLaunch(agent: KnownAgent, cwd: string, env: Record<string, string>): Launch {
  const secret = [...PROVIDERS.map(({ variable }) => variable), agent.apiKeyEnv];
  const open = Object.fromEntries(Object.entries(env).filter(([name]) => !secret.includes(name)));
  return { command: process.execPath, args: [bundlePath('pi.js')], cwd, env: { ...open, ...agent.env, ELECTRON_RUN_AS_NODE: '1' } };
}

export function piSetup({ baseUrl, apiKeyEnv, model, env: own }: KnownAgent, { workplace, stateDir, access }: AgentContext): PiSetup {
  const env = { ...access.env, ...own };
  return {
    root: workplace.root,
    stateDir,
    keys: providerKeys({ keys: access.keys, env }),
    server: baseUrl ? { baseUrl, key: apiKeyEnv && env[apiKeyEnv] } : undefined,
    model,
    editorModels: access.editorModels,
  };
}
