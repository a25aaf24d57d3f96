import type { VNode } from 'preact';
import type { ThreadSummary } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { Button } from '../parts/controls';
import { Banner } from '../parts/layout';
import { printable } from '../text/format';

export const isUsable = ({ state }: ThreadSummary): boolean => !['archived', 'treeMissing', 'damaged'].includes(state);

/** Stands where the composer would, for a thread that has no tree to work in. */
export function Unusable({ thread: { id: thread, state, problem = '' } }: { thread: ThreadSummary }): VNode {
  if (state === 'archived') {
    return (
      <Banner
        tone="info"
        icon="archive"
        actions={
          <Button primary onPress={() => command('openThread', { thread })}>
            Rebuild Tree
          </Button>
        }
      >
        This thread is archived. Its conversation, branch and snapshots are kept; rebuild its tree to go on.
      </Banner>
    );
  }
  const actions = (
    <>
      {state === 'treeMissing' && (
        <Button primary onPress={() => command('repairTree', { thread })}>
          Repair Tree
        </Button>
      )}
      <Button onPress={() => command('deleteThread', { thread })}>Delete Thread</Button>
    </>
  );
  return (
    <Banner tone="error" alert actions={actions}>
      {printable(problem)}
    </Banner>
  );
}
