import type { VNode } from 'preact';
import type { Conditions, ForkPoint } from '../../server/protocol/agents';
import { CONDITION_NAMES, CONDITIONS, describeConditions } from '../../server/protocol/conditions';
import { call, command } from '../host/bridge';
import { useQuery } from '../host/hooks';
import { Button, CopyButton, Link } from '../parts/controls';
import { Empty, Facts, Fold, Loaded, Page, Section } from '../parts/layout';
import { listed, moment, printable } from '../text/format';

function ConditionList({ conditions, only = CONDITIONS }: { conditions: Conditions; only?: (keyof Conditions)[] }): VNode {
  const values = describeConditions(conditions);
  return <Facts rows={only.map((key) => [CONDITION_NAMES[key], values[key] ?? <em class="muted">unknown</em>])} />;
}

function Records({ records }: Pick<ForkPoint, 'records'>): VNode {
  return (
    <Section title="Records">
      <p class="muted">One is written only when a condition changed.</p>
      {records.map(({ prompt, at, conditions }, index) => {
        const before = records[index - 1]?.conditions;
        const changed = CONDITIONS.filter((key) => JSON.stringify(before?.[key]) !== JSON.stringify(conditions[key]));
        const what = before ? `${listed(changed.map((key) => CONDITION_NAMES[key]))} changed` : 'First record';
        return (
          <Fold
            key={index}
            boxed
            summary={
              <>
                <span>Prompt {prompt}</span>
                <span class="muted clip">
                  {what} · {moment(at)}
                </span>
              </>
            }
          >
            <div class="inset">
              <ConditionList conditions={conditions} only={changed} />
            </div>
          </Fold>
        );
      })}
    </Section>
  );
}

export function ForkPointPage({ id: thread }: { id: string }): VNode {
  const loading = useQuery(
    () => Promise.all([call('thread/summary', { thread }), call('thread/forkPoint', { thread })]),
    ['thread/changed'],
  );
  const actions = loading.value && (
    <>
      <CopyButton worded text={JSON.stringify(loading.value[1], null, 2)} label="Copy as JSON" />
      <Button icon="git-compare" onPress={() => command('compare', { threads: [thread] })}>
        Compare…
      </Button>
    </>
  );
  const titled = (id: string, title: string | null): VNode => (
    <>
      {title ? <Link onPress={() => command('openThread', { thread: id })}>{printable(title)}</Link> : 'A deleted thread'} <code>{id}</code>
    </>
  );
  return (
    <Page title="Fork point" lead="What this thread runs under, as hashes and paths. A fork starts from it." actions={actions}>
      <Loaded from={loading} waiting="Reading the fork point…">
        {([{ title, parentTitle }, { identity, conditions, records }]) => (
          <>
            <Section title="Identity">
              <Facts
                rows={[
                  ['Thread', titled(identity.thread, title)],
                  ['Last entry', <code>{identity.lastEntry}</code>],
                  ['Parent', identity.parent ? titled(identity.parent, parentTitle) : 'none'],
                ]}
              />
            </Section>
            {conditions ? (
              <>
                <Section title="Conditions">
                  <ConditionList conditions={conditions} />
                </Section>
                <Records records={records} />
              </>
            ) : (
              <Empty icon="repo-forked" title="Nothing has run yet">
                The conditions are recorded with the first prompt.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
