import type { VNode } from 'preact';
import { isRefusal } from '../../server/protocol/errors';
import type { Prompt, RunEnd, StopReason } from '../../server/protocol/threads';
import { call, command } from '../host/bridge';
import { fileName, LineCounts, StatusIcon } from '../parts/changes';
import { Button, CopyButton, Icon, IconButton, Link, QuietButton } from '../parts/controls';
import { Banner, Fold, useFirst } from '../parts/layout';
import { cost, count, dotted, duration, listed, printable, tokens } from '../text/format';
import { ProblemActions } from './problem-actions';
import { useScope } from './scope';

const EARLY_ENDS: Partial<Record<StopReason, string>> = {
  cut_off: 'This run was cut off before it ended. The conversation and the files so far are kept.',
  max_tokens: 'The model reached its limit of tokens before it finished.',
  max_turn_requests: 'The agent reached its limit of requests before it finished.',
  refusal: 'The model refused to go on. Word the prompt another way, or choose another model.',
};

interface Ended {
  prompt: Prompt;
  end: RunEnd;
}

async function continueRun(thread: string): Promise<void> {
  // If the backend goes again, the run shows as cut off again, which says it all.
  await call('run/continue', { thread }).catch((error: unknown) => {
    if (!isRefusal(error, 'BACKEND_UNAVAILABLE')) throw error;
  });
}

function EarlyEnd({ prompt, end: { stopReason, error }, last }: Ended & { last: boolean }): VNode | null {
  const { thread } = useScope();
  const text = error?.message ?? EARLY_ENDS[stopReason];
  if (!text) return null;
  const actions = last && (
    <>
      {stopReason === 'cut_off' && (
        <Button primary icon="debug-continue" onPress={() => continueRun(thread)}>
          Continue
        </Button>
      )}
      {stopReason === 'error' && prompt.choice.agent !== 'shell' && (
        <Button icon="refresh" onPress={() => continueRun(thread)}>
          Try Again
        </Button>
      )}
      {error && <ProblemActions problem={error} />}
    </>
  );
  return (
    <Banner tone={stopReason === 'error' ? 'error' : 'warning'} actions={actions}>
      {printable(text)}
    </Banner>
  );
}

function ChangedFiles({ prompt, end: { files, snapshot } }: Ended): VNode {
  const { thread, project } = useScope();
  const [shown, more] = useFirst(files, 8);
  const showDiff = (path?: string): Promise<void> =>
    command('showSnapshotDiff', { project, thread, from: prompt.snapshot, to: snapshot, title: `Prompt ${prompt.number}`, path });
  return (
    <Fold
      boxed
      open
      summary={
        <>
          <Icon name="files" />
          Changed {count(files.length, 'file')}
        </>
      }
      actions={
        <QuietButton icon="diff-multiple" onPress={() => showDiff()}>
          Show Diff
        </QuietButton>
      }
    >
      <ul class="files">
        {shown.map((file) => (
          <li key={file.path}>
            <StatusIcon status={file.status} />
            <Link onPress={() => showDiff(file.path)}>{fileName(file)}</Link>
            <LineCounts {...file} />
            {file.status !== 'deleted' && (
              <IconButton
                icon="go-to-file"
                label={`Open ${file.path}`}
                onPress={() => command('openTreeFile', { thread, path: file.path })}
              />
            )}
          </li>
        ))}
      </ul>
      {more}
    </Fold>
  );
}

export function RunSummary({ prompt, end, last }: Ended & { last: boolean }): VNode {
  const { stopReason, ms, usage, files, changedOutside } = end;
  const answer = prompt.items.flatMap((item) => (item.kind === 'text' ? [item.text] : [])).join('\n\n');
  return (
    <>
      <EarlyEnd prompt={prompt} end={end} last={last} />
      {changedOutside.length > 0 && (
        <Banner tone="warning">
          {count(changedOutside.length, 'file')} in your checkout changed during this run: {printable(listed(changedOutside, 10))}. If that
          was not you, the agent wrote outside its tree; check them in Source Control.
        </Banner>
      )}
      {files.length > 0 && <ChangedFiles prompt={prompt} end={end} />}
      {files.length === 0 && stopReason !== 'error' && stopReason !== 'cut_off' && (
        <p class="note">
          <Icon name="files" />
          This run changed no files.
        </p>
      )}
      <div class="run-facts">
        {dotted(
          stopReason === 'cancelled' && 'Stopped',
          prompt.choice.agent,
          stopReason !== 'cut_off' && duration(ms),
          tokens(usage),
          cost(usage),
        )}
        {answer && <CopyButton text={answer} label="Copy Answer" />}
      </div>
    </>
  );
}
