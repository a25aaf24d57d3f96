import type { Conditions, HashedFile } from './agents';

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

const short = (hash: string): string => hash.slice(0, 8);
const files = (list: HashedFile[]): string => list.map(({ path, hash }) => `${path} (${short(hash)})`).join(', ') || 'none';

/** Each condition as text, or null where the agent does not reveal it. */
export function describeConditions(conditions: Conditions): Record<keyof Conditions, string | null> {
  const { modeRulesHash, systemPrompt, revision, dirty, config, skills, contextFiles } = conditions;
  return {
    ...conditions,
    modeRulesHash: modeRulesHash && short(modeRulesHash),
    systemPrompt: systemPrompt === 'default' ? 'default' : `${systemPrompt.name}, ${systemPrompt.mode} (${short(systemPrompt.hash)})`,
    revision: revision ? short(revision) : 'none',
    dirty: dirty ? 'yes' : 'no',
    config: `${short(config.hash)} (${config.sources.join(', ') || 'defaults'})`,
    skills: skills && files(skills),
    contextFiles: files(contextFiles),
  };
}
