import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Usage } from '../../server/protocol/agents';
import type { Prompt, ThreadDetail } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { useSignal } from '../host/hooks';
import { Icon, IconButton, Link } from '../parts/controls';
import { contextUse, cost, dotted, printable, tokens } from '../text/format';

function totalUsage(prompts: Prompt[]): Usage {
  const usages = prompts.flatMap(({ end }) => (end ? [end.usage] : []));
  const sum = (part: (usage: Usage) => number | undefined): number => usages.reduce((total, usage) => total + (part(usage) ?? 0), 0);
  const currency = usages.findLast((usage) => usage.cost)?.cost?.currency;
  return {
    ...usages.findLast((usage) => usage.contextUsed),
    inputTokens: sum((usage) => usage.inputTokens),
    outputTokens: sum((usage) => usage.outputTokens),
    cost: currency ? { currency, amount: sum((usage) => (usage.cost?.currency === currency ? usage.cost.amount : 0)) } : undefined,
  };
}

/** The model of the last run is only a record, until this backend is seen to run one. */
function Model({ thread: { state, recordedModel } }: { thread: ThreadDetail }): VNode | null {
  const [hasRun, setHasRun] = useState(false);
  useSignal('reconnected', () => setHasRun(false));
  useSignal('thread/event', ({ event }) => event.type === 'prompt' && event.prompt.end?.stopReason !== 'cut_off' && setHasRun(true));
  if (!recordedModel) return null;
  const recorded = !hasRun && state !== 'running' && state !== 'needsYou';
  return (
    <span class="status" title="The model of the last run">
      <Icon name="sparkle" />
      {recordedModel}
      {recorded && ' (recorded)'}
    </span>
  );
}

export function Header({ thread: detail }: { thread: ThreadDetail }): VNode {
  const { id: thread, title, parent, parentTitle, tree, prompts, pages } = detail;
  const usage = totalUsage(prompts);
  const spent = dotted(tokens(usage), cost(usage), contextUse(usage));
  return (
    <header class="thread-header">
      <div class="column">
        <div class="row">
          <h1 class="clip" title={title}>
            {printable(title)}
          </h1>
          <IconButton icon="edit" label="Rename Thread" onPress={() => command('renameThread', { thread })} />
          <div class="toolbar">
            {pages.length > 0 && <IconButton icon="open-preview" label="Preview" onPress={() => command('preview', { thread })} />}
            {parent && parentTitle && (
              <IconButton
                icon="git-compare"
                label="Compare with Parent"
                onPress={() => command('compare', { threads: [parent, thread] })}
              />
            )}
            <IconButton icon="repo-forked" label="Fork Now" onPress={() => command('forkNow', { thread })} />
            <IconButton icon="history" label="Show Timeline" onPress={() => command('showTimeline', { thread })} />
          </div>
        </div>
        <div class="meta">
          <Link icon={tree.kind === 'off' ? 'warning' : 'git-branch'} onPress={() => command('showBuilt', { thread })}>
            {tree.kind === 'off' ? 'Edits land in your checkout' : 'Own tree'}
          </Link>
          {parent && parentTitle && (
            <Link icon="repo-forked" onPress={() => command('openThread', { thread: parent })}>
              forked from {printable(parentTitle)}
            </Link>
          )}
          <Model thread={detail} />
          {spent && (
            <span class="status" title="Tokens and cost of the whole thread">
              <Icon name="dashboard" />
              {spent}
            </span>
          )}
        </div>
      </div>
    </header>
  );
}
