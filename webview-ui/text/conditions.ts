import type { Conditions, HashedFile } from '../../server/protocol/agents';
import { MODE_NAMES } from './format';

export const CONDITION_NAMES: Record<keyof Conditions, string> = {
  agent: 'Agent',
  agentVersion: 'Agent version',
  model: 'Model',
  thinking: 'Thinking level',
  mode: 'Permission mode',
  modeRulesHash: 'Permission rules',
  systemPrompt: 'System prompt',
  revision: 'Git revision',
  dirty: 'Uncommitted changes',
  config: 'Config',
  skills: 'Skills',
  contextFiles: 'Context files',
};

export const CONDITIONS = Object.keys(CONDITION_NAMES) as (keyof Conditions)[];

const short = (hash: string): string => hash.slice(0, 12);
const files = (list: HashedFile[]): string => list.map(({ path, hash }) => `${path} (${short(hash)})`).join('\n') || 'none';

/** Each condition as text, or null where the agent does not reveal it. */
export function describeConditions(conditions: Conditions): Record<keyof Conditions, string | null> {
  const { mode, modeRulesHash, systemPrompt, revision, dirty, config, skills, contextFiles } = conditions;
  return {
    ...conditions,
    mode: MODE_NAMES[mode],
    modeRulesHash: modeRulesHash && short(modeRulesHash),
    systemPrompt: systemPrompt === 'default' ? 'default' : `${systemPrompt.name}, ${systemPrompt.mode} (${short(systemPrompt.hash)})`,
    revision: revision ? short(revision) : 'none',
    dirty: dirty ? 'yes' : 'no',
    config: [short(config.hash), ...config.sources].join('\n'),
    skills: skills && files(skills),
    contextFiles: files(contextFiles),
  };
}
