import type { VNode } from 'preact';
import type { PermissionMode } from '../../server/protocol/agents';
import type { ThreadDetail } from '../../server/protocol/threads';
import { Select, type Option } from '../parts/controls';
import type { Agents } from './use-agents';

const MODES = [
  { id: 'ask', name: 'Ask', description: 'Ask before each edit and command' },
  { id: 'edits', name: 'Accept edits', description: 'Edit without asking; ask before commands' },
  { id: 'all', name: 'Allow all', description: 'Never ask' },
  { id: 'plan', name: 'Plan', description: 'Read only' },
] satisfies (Option & { id: PermissionMode })[];

export function Pickers({
  thread: { choice, prompts },
  agents: { survey, agent, offer, choose },
}: {
  thread: ThreadDetail;
  agents: Agents;
}): VNode {
  const listings = survey?.agents.map(({ id, name, ready, remedy }) => ({
    id,
    name: ready ? name : `${name} (not set up)`,
    description: remedy,
  }));
  const converses = agent?.kind === 'pi' || agent?.kind === 'acp';
  const hasAsked = prompts.some((prompt) => prompt.choice.agent !== 'shell');
  const model = choice.model ?? offer?.model;
  const systemPrompts = [{ id: '', name: 'Default system prompt' }, ...(survey?.systemPrompts.map((name) => ({ id: name, name })) ?? [])];
  return (
    <div class="pickers">
      <Select label="Agent" value={choice.agent} options={listings ?? []} onPick={(id) => choose({ agent: id })} />
      {converses && model && <Select label="Model" value={model} options={offer?.models ?? []} onPick={(id) => choose({ model: id })} />}
      {offer && offer.thinkingLevels.length > 1 && (
        <Select
          label="Thinking level"
          value={choice.thinking ?? offer.thinking ?? ''}
          options={offer.thinkingLevels.map((level) => ({ ...level, name: `Thinking: ${level.name}` }))}
          onPick={(id) => choose({ thinking: id })}
        />
      )}
      {(converses || choice.mode === 'plan') && (
        <Select label="Permission mode" value={choice.mode} options={MODES} onPick={(id) => choose({ mode: id as PermissionMode })} />
      )}
      {converses && !hasAsked && systemPrompts.length > 1 && (
        <Select
          label="System prompt"
          value={choice.systemPrompt ?? ''}
          options={systemPrompts}
          onPick={(id) => choose({ systemPrompt: id })}
        />
      )}
    </div>
  );
}
