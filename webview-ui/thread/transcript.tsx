import { Fragment, type VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { ThreadDetail } from '../../server/protocol/threads';
import { PROMPTS_AT_ONCE } from '../../server/protocol/webview';
import { attempt } from '../host/problems';
import type { LiveThread } from '../host/use-thread';
import { Checks, didAnything, Setup } from '../parts/commands';
import { IconButton, Link } from '../parts/controls';
import { Empty } from '../parts/layout';
import { isRunning } from '../parts/status';
import { count } from '../text/format';
import { Notices, SandboxNote } from './notices';
import { Turn } from './turn';
import { isUsable } from './unusable';
import { useScrolling } from './use-scrolling';

type Revealing = Pick<LiveThread, 'hidden' | 'reveal'>;

function Earlier({ hidden, reveal }: Revealing): VNode {
  const marker = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const root = marker.current?.closest('.transcript');
    const revealIfSeen: IntersectionObserverCallback = (seen) => seen.at(-1)?.isIntersecting && attempt(() => reveal(PROMPTS_AT_ONCE));
    const sight = new IntersectionObserver(revealIfSeen, { root, rootMargin: '400px' });
    if (marker.current) sight.observe(marker.current);
    return () => sight.disconnect();
  }, [hidden]);
  return (
    <div class="earlier" ref={marker}>
      <Link onPress={() => reveal(hidden)}>Show {count(hidden, 'earlier prompt')}</Link>
    </div>
  );
}

function Welcome({ thread: { tree } }: { thread: ThreadDetail }): VNode {
  return (
    <Empty icon="git-branch" title="What should this thread do?">
      {tree.kind === 'off'
        ? 'Trees are off, so edits land in your checkout as they are approved. Every prompt has a snapshot to go back to.'
        : 'It works in a tree of its own. Your checkout stays as it is until you review the changes and land them.'}
      <span class="hints">
        <span>
          <kbd>@</kbd> a file
        </span>
        <span>
          <kbd>/</kbd> a command
        </span>
        <span>
          <kbd>!</kbd> the shell
        </span>
      </span>
    </Empty>
  );
}

export function Transcript({ thread, hidden, reveal }: Revealing & { thread: ThreadDetail }): VNode {
  const { id, prompts, setup, verify, state } = thread;
  const { scroller, following, onScroll, follow, holdPlace } = useScrolling();
  useLayoutEffect(follow, [prompts.length]);
  useMemo(holdPlace, [hidden]);

  // A setup that needs attention goes where the user is looking.
  const setupCard = didAnything(setup) && <Setup thread={id} setup={setup} />;
  const setupAtEnd = setup?.status !== 'passed';
  return (
    <div class="transcript-frame">
      <div class="transcript" ref={scroller} onScroll={onScroll} role="region" aria-label="Conversation" tabIndex={0}>
        <div class="column">
          {hidden > 0 ? (
            <Earlier hidden={hidden} reveal={reveal} />
          ) : (
            <>
              {prompts.length === 0 && isUsable(thread) && <Welcome thread={thread} />}
              <SandboxNote thread={thread} />
              {!setupAtEnd && setupCard}
              <Notices thread={thread} after={0} />
            </>
          )}
          {prompts.slice(hidden).map((prompt) => {
            const last = prompt.number === prompts.length;
            return (
              <Fragment key={prompt.number}>
                <Turn prompt={prompt} last={last} live={last && isRunning(state)} />
                <Notices thread={thread} after={prompt.number} />
              </Fragment>
            );
          })}
          {setupAtEnd && setupCard}
          {verify && <Checks thread={id} verify={verify} />}
        </div>
      </div>
      {!following && (
        <div class="to-end">
          <IconButton icon="arrow-down" label="Scroll to the End" onPress={follow} />
        </div>
      )}
    </div>
  );
}
