import type { ComponentChildren, VNode } from 'preact';
import { CONDITION_NAMES } from '../../server/protocol/conditions';
import type { Comparison } from '../../server/protocol/threads';
import { call, command } from '../host/bridge';
import { useInterval, useQuery } from '../host/hooks';
import { ChangesetWarnings, LineCounts } from '../parts/changes';
import { Button, Link, Tag } from '../parts/controls';
import { Empty, Loaded, Page } from '../parts/layout';
import { Markdown } from '../parts/markdown';
import { isRunning, STATE_LOOKS, Status, verifyLook } from '../parts/status';
import { cost, count, dotted, duration, printable, tokens } from '../text/format';
import { TreeDiff } from './tree-diff';

type Entrant = Comparison['threads'][number];

const WHILE_RUNNING_MS = 2000;

/** Landing a winner may have deleted the rest; then there is no comparison, only what is left. */
async function compareExisting(ids: string[]): Promise<{ left: string[]; comparison?: Comparison }> {
  const existing = await call('thread/list', {});
  const left = ids.filter((id) => existing.some((thread) => thread.id === id));
  return { left, comparison: left.length > 1 ? await call('thread/compare', { threads: left }) : undefined };
}

function Changes({ entrant: { changes } }: { entrant: Entrant }): VNode {
  if (!changes?.files) return <span class="muted">None staged</span>;
  return (
    <>
      <div class="row">
        {count(changes.files, 'file')}
        <LineCounts {...changes} />
      </div>
      <ChangesetWarnings changes={{ ...changes, overlaps: [] }} />
    </>
  );
}

function CheckResults({ entrant: { id, title, state, verify }, reload }: { entrant: Entrant; reload(): void }): VNode {
  const canRun = state === 'idle' && verify?.status !== 'running' && verify?.status !== 'none';
  return (
    <>
      <div class="row wrap">
        {verify ? <Status look={verifyLook(verify)} /> : <span class="muted">Not run</span>}
        {canRun && (
          <Link label={`Verify ${title}`} onPress={() => command('verify', { thread: id }).then(reload)}>
            Verify
          </Link>
        )}
      </div>
      {verify?.checks
        .filter(({ outcome }) => outcome === 'failed')
        .map((check, at) => (
          <div key={at}>
            <code>{printable(check.command)}</code>
          </div>
        ))}
    </>
  );
}

function Pick({ entrant: { id: thread, title, state, changes } }: { entrant: Entrant }): VNode {
  if (isRunning(state)) {
    return (
      <div class="actions">
        {state === 'needsYou' && (
          <Button primary onPress={() => command('openThread', { thread })}>
            Answer
          </Button>
        )}
        <Button icon="debug-stop" label={`Stop ${title}`} onPress={() => command('stop', { thread })}>
          Stop
        </Button>
      </div>
    );
  }
  return (
    <div class="actions">
      <Button primary disabled={!changes?.files} onPress={() => command('land', { thread })}>
        Land This One
      </Button>
      <Button disabled={!changes?.files} label={`Review ${title}`} onPress={() => command('review', { thread })}>
        Review
      </Button>
    </div>
  );
}

function Table({ comparison: { threads, differences }, reload }: { comparison: Comparison; reload(): void }): VNode {
  const row = (name: string, cell: (entrant: Entrant, at: number) => ComponentChildren, kind?: string): VNode => (
    <tr key={name} class={kind}>
      <th scope="row">{name}</th>
      {threads.map((entrant, at) => (
        <td key={entrant.id}>{cell(entrant, at)}</td>
      ))}
    </tr>
  );
  return (
    <div class="box sideways" role="group" aria-label="Threads side by side" tabIndex={0}>
      <table class="compare">
        <thead>
          <tr>
            <td />
            {threads.map(({ id, title, state }, at) => (
              <th key={id} scope="col">
                <div class="row">
                  <Tag>{at + 1}</Tag>
                  <Link onPress={() => command('openThread', { thread: id })}>{printable(title)}</Link>
                </div>
                {state !== 'idle' && <Status look={STATE_LOOKS[state]} />}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {differences.map(({ condition, values }) =>
            row(CONDITION_NAMES[condition], (_, at) => <span class="text">{values[at]}</span>, 'differs'),
          )}
          {differences.length === 0 && row('Conditions', () => <span class="muted">The same</span>)}
          {row('Changes', (entrant) => (
            <Changes entrant={entrant} />
          ))}
          {row('Checks', (entrant) => (
            <CheckResults entrant={entrant} reload={reload} />
          ))}
          {row('Time', ({ ms }) => duration(ms))}
          {row('Cost', ({ usage }) => dotted(cost(usage), tokens(usage)) || <span class="muted">Not reported</span>)}
          {row('Last answer', ({ id, answer }) => (
            <div class="answer" tabIndex={0}>
              <Markdown text={answer} openFile={(file) => command('openTreeFile', { thread: id, ...file })} />
            </div>
          ))}
          {row('Pick', (entrant) => (
            <Pick entrant={entrant} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function ComparePage({ ids }: { ids: string[] }): VNode {
  const loading = useQuery(() => compareExisting(ids), ['thread/changed', 'thread/removed']);
  const busy = loading.value?.comparison?.threads.some(({ state, verify }) => state === 'running' || verify?.status === 'running');
  useInterval(loading.reload, WHILE_RUNNING_MS, Boolean(busy));
  return (
    <Page wide title="Compare" lead="The conditions that differ, what each thread made of them, and the diff between their trees.">
      <Loaded from={loading} waiting="Comparing the threads…">
        {({ left: [thread], comparison }) =>
          comparison ? (
            <>
              <Table comparison={comparison} reload={loading.reload} />
              {comparison.diffs.map((_, at) => (
                <TreeDiff key={at} comparison={comparison} at={at} />
              ))}
            </>
          ) : (
            <Empty
              icon="git-compare"
              title="Nothing left to compare"
              actions={thread && <Button onPress={() => command('openThread', { thread })}>Open the Remaining Thread</Button>}
            >
              The other threads were deleted.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
