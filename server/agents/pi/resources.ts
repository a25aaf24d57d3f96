import type { SystemPrompt } from '@agentclientprotocol/sdk/unstable';
import { DefaultResourceLoader, getAgentDir, type ExtensionAPI, type SettingsManager } from '@earendil-works/pi-coding-agent';
import { join } from 'node:path';
import { isInside } from '../../system/files';

/** pi's system prompt points at its manual, which the bundle does not hold. */
function withoutManual(pi: ExtensionAPI): void {
  pi.on('before_agent_start', ({ systemPromptOptions }) => {
    systemPromptOptions.sections.docs = "pi's documentation is not installed.";
  });
}

/** Text only: context files, skills and prompt templates. No extension or package is loaded, since those are code. */
export function createResources(
  root: string,
  cwd: string,
  settingsManager: SettingsManager,
  prompt?: SystemPrompt | null,
): DefaultResourceLoader {
  const agentDir = getAgentDir();
  const inProject = (...paths: string[]): string[] =>
    [...new Set([cwd, root])].flatMap((folder) => paths.map((path) => join(folder, path)));
  const text = prompt?.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
  return new DefaultResourceLoader({
    cwd,
    agentDir,
    settingsManager,
    noExtensions: true,
    extensionFactories: prompt?.mode === 'override' ? [] : [withoutManual],
    noThemes: true,
    additionalSkillPaths: inProject('.pi/skills', '.agents/skills'),
    additionalPromptTemplatePaths: inProject('.pi/prompts'),
    // The folders above a tree are Offshoot's, not the project's.
    agentsFilesOverride: ({ agentsFiles }) => ({
      agentsFiles: agentsFiles.filter(({ path }) => isInside(root, path) || isInside(agentDir, path)),
    }),
    systemPromptOverride: () => (prompt?.mode === 'override' ? text : undefined),
    appendSystemPromptOverride: () => (text && prompt?.mode === 'append' ? [text] : []),
  });
}
