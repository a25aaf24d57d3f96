import type { VNode } from 'preact';
import type { ChangesetBrief } from '../../server/protocol/changesets';
import type { ThreadDetail } from '../../server/protocol/threads';
import { command } from '../host/bridge';
import { ChangesetWarnings, LineCounts } from '../parts/changes';
import { Button, Icon, IconButton, QuietButton } from '../parts/controls';
import { isRunning, verifyLook } from '../parts/status';
import { count } from '../text/format';

export function ChangesetBar({ thread: { id: thread, verify, state }, changes }: { thread: ThreadDetail; changes: ChangesetBrief }): VNode {
  const busy = isRunning(state);
  const [label, icon, tone] = verify ? verifyLook(verify) : [];
  return (
    <section class="changeset" aria-label="Changeset">
      <div class="heading">
        <div class="row">
          <Icon name="diff-multiple" />
          <span>{count(changes.files, 'file')} changed</span>
          <LineCounts {...changes} />
          {icon && <Icon name={icon} tone={tone} label={label} />}
        </div>
        <div class="actions">
          <div class="toolbar">
            <QuietButton disabled={busy || verify?.status === 'running'} onPress={() => command('verify', { thread })}>
              Verify
            </QuietButton>
            <QuietButton disabled={busy} label="Update from Checkout" onPress={() => command('update', { thread })}>
              Update
            </QuietButton>
            <QuietButton disabled={busy} onPress={() => command('drop', { thread })}>
              Drop
            </QuietButton>
            <IconButton disabled={busy} icon="git-commit" label="Commit to Branch" onPress={() => command('commitToBranch', { thread })} />
          </div>
          <Button onPress={() => command('review', { thread })}>Review</Button>
          {changes.unresolved.length > 0 ? (
            <Button primary disabled={busy} onPress={() => command('resolveConflicts', { thread })}>
              Resolve Conflicts
            </Button>
          ) : (
            <Button primary disabled={busy} onPress={() => command('land', { thread })}>
              Land
            </Button>
          )}
        </div>
      </div>
      <ChangesetWarnings changes={changes} />
    </section>
  );
}
