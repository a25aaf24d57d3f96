import type { VNode } from 'preact';
import { unsandboxedNote, type Notice, type ThreadDetail } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { Button, Icon } from '../parts/controls';
import { Banner } from '../parts/layout';
import { printable } from '../text/format';

const ICONS: Record<Notice['kind'], string> = {
  restored: 'history',
  forked: 'repo-forked',
  landed: 'pass',
  unlanded: 'discard',
  dropped: 'trash',
  updated: 'sync',
  committed: 'git-commit',
  info: 'info',
  warning: 'warning',
};

const ACTION_NAMES = { undoRestore: 'Undo Last Restore', runSetup: 'Run Setup Again', resolveConflicts: 'Resolve Conflicts' };

/** Only the newest notice of its kind offers an action, and only while there is something to do. What a fork inherited offers none. */
function actionOf(notice: Notice, { id, notices, changes }: ThreadDetail): VNode | undefined {
  const { action } = notice;
  if (!action || notices.findLast((other) => other.action === action || other.kind === 'forked') !== notice) return undefined;
  if (action === 'resolveConflicts' && !changes?.unresolved.length) return undefined;
  return <Button onPress={() => command(action, { thread: id })}>{ACTION_NAMES[action]}</Button>;
}

export function Notices({ thread, after }: { thread: ThreadDetail; after: number }): VNode {
  return (
    <>
      {thread.notices
        .filter(({ afterPrompt }) => afterPrompt === after)
        .map((notice) => (
          <Banner
            key={notice.id}
            tone={notice.kind === 'warning' ? 'warning' : notice.kind === 'landed' ? 'good' : 'info'}
            icon={ICONS[notice.kind]}
            actions={actionOf(notice, thread)}
          >
            {printable(notice.text)}
          </Banner>
        ))}
    </>
  );
}

export function SandboxNote({ thread }: { thread: ThreadDetail }): VNode | null {
  if (thread.isolation.sandboxed) return null;
  return (
    <p class="note">
      <Icon name="unlock" />
      <span>{unsandboxedNote(thread)}</span>
    </p>
  );
}
