import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Prompt } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { CopyButton, QuietButton } from '../parts/controls';
import { Status } from '../parts/status';
import { moment, printable } from '../text/format';
import { AttachmentChip } from './attachment';
import { ItemView } from './items';
import { RunSummary } from './run-summary';
import { useScope } from './scope';

interface TurnProps {
  prompt: Prompt;
  last: boolean;
  /** Its run is going on. */
  live: boolean;
}

function Request({ prompt: { number, text, attachments, at }, live }: Omit<TurnProps, 'last'>): VNode {
  const { thread } = useScope();
  return (
    <div>
      <div class="request" title={`Prompt ${number}, ${moment(at)}`}>
        <div class="text" tabIndex={text.length > 400 || text.split('\n').length > 10 ? 0 : undefined}>
          {printable(text)}
        </div>
        {attachments.length > 0 && (
          <div class="chips">
            {attachments.map((each, index) => (
              <AttachmentChip key={index} attachment={each} />
            ))}
          </div>
        )}
      </div>
      <div class="request-actions">
        <QuietButton icon="history" disabled={live} onPress={() => command('restore', { thread, prompt: number })}>
          Restore Files to Here
        </QuietButton>
        <QuietButton icon="repo-forked" onPress={() => command('fork', { thread, prompt: number })}>
          Fork from Here
        </QuietButton>
        <CopyButton text={text} label="Copy Prompt" />
        <span class="number">Prompt {number}</span>
      </div>
    </div>
  );
}

function TurnBody({ prompt, last, live }: TurnProps): VNode {
  const { number, choice, items, end } = prompt;
  const shell = choice.agent === 'shell';
  const waits = items.some((item) => (item.kind === 'question' && !item.answer) || (item.kind === 'tool' && item.status === 'running'));
  return (
    <article class="turn" aria-label={`Prompt ${number}`} aria-busy={live}>
      <Request prompt={prompt} live={live} />
      {items.map((item, at) => (
        <ItemView key={item.id} item={item} live={live} newest={at === items.length - 1} shell={shell} />
      ))}
      {live && !waits && (
        <p class="muted">
          <Status look={['Working…', 'loading']} />
        </p>
      )}
      {end && !live && <RunSummary prompt={prompt} end={end} last={last} />}
    </article>
  );
}

/** Preact skips an element that it has seen before, so a stream redraws only its own prompt. */
export function Turn(props: TurnProps): VNode {
  return useMemo(() => <TurnBody {...props} />, [props.prompt, props.last, props.live]);
}
