import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ThreadDetail } from '../../server/protocol/threads';
import { Composer } from '../composer/composer';
import { useThread, type LiveThread } from '../host/use-thread';
import { Failure, Loaded } from '../parts/layout';
import { STATE_LOOKS } from '../parts/status';
import { ChangesetBar } from './changeset-bar';
import { Header } from './header';
import { ScopeContext } from './scope';
import { Transcript } from './transcript';
import { isUsable, Unusable } from './unusable';

/** Tells a screen reader when a run starts, asks or ends, rather than reading out the whole stream. */
function Announcer({ thread: { state } }: { thread: ThreadDetail }): VNode {
  const [news, setNews] = useState('');
  const last = useRef(state);
  useEffect(() => {
    if (state !== last.current) setNews(state === 'idle' ? 'Finished' : STATE_LOOKS[state][0]);
    last.current = state;
  }, [state]);
  return (
    <div class="unseen" role="status">
      {news}
    </div>
  );
}

function Conversation({ thread, loading }: { thread: ThreadDetail; loading: LiveThread }): VNode {
  const { id, project, tree, cwd, checkout } = thread;
  const scope = useMemo(() => ({ thread: id, project, root: tree.path, cwd, checkout }), [id, project, tree.path, cwd, checkout]);
  return (
    <ScopeContext.Provider value={scope}>
      <main class="thread">
        <Header thread={thread} />
        <Transcript thread={thread} hidden={loading.hidden} reveal={loading.reveal} />
        <div class="dock">
          <div class="column">
            <Failure of={loading} />
            {thread.changes && isUsable(thread) && <ChangesetBar thread={thread} changes={thread.changes} />}
            {isUsable(thread) ? <Composer thread={thread} /> : <Unusable thread={thread} />}
          </div>
        </div>
        <Announcer thread={thread} />
      </main>
    </ScopeContext.Provider>
  );
}

export function ThreadPage(): VNode {
  const loading = useThread();
  if (loading.value) return <Conversation thread={loading.value} loading={loading} />;
  return (
    <main class="page">
      <Loaded from={loading} waiting="Opening the thread…">
        {() => null}
      </Loaded>
    </main>
  );
}
