import type { VNode } from 'preact';
import type { ThreadDetail, TreeInfo, TreeStatus } from '../../server/protocol/threads';
import { action, call, command } from '../host/bridge';
import { useQuery } from '../host/hooks';
import { useThread } from '../host/use-thread';
import { didAnything, Setup } from '../parts/commands';
import { Button, CopyButton, Icon, IconButton, Link } from '../parts/controls';
import { Facts, Failure, Loaded, Page, Section } from '../parts/layout';
import { count, dotted, printable } from '../text/format';
import { SandboxNote } from '../thread/notices';
import { isUsable, Unusable } from '../thread/unusable';

const KINDS: Record<TreeInfo['kind'], string> = {
  worktree: 'Its own tree (a git worktree), not your checkout',
  copy: 'Its own tree (a copy of the project), not your checkout',
  off: 'Your checkout',
};

function describeGit({ branch, head, ahead, dirty }: TreeStatus): string {
  return dotted(
    branch ?? 'no branch',
    head?.slice(0, 8),
    ahead > 0 && `${count(ahead, 'commit')} of its own`,
    dirty > 0 ? count(dirty, 'uncommitted file') : 'clean',
  );
}

function Tree({ thread: detail }: { thread: ThreadDetail }): VNode {
  const { id: thread, tree } = detail;
  const status = useQuery(() => call('tree/status', { thread }), ['thread/changed', 'visible']);
  const rows: [string, string | VNode][] = [
    ['Edits land in', KINDS[tree.kind]],
    ['Path', <code>{tree.path}</code>],
  ];
  if (status.value) rows.push(['Git', describeGit(status.value)]);
  return (
    <Section title="Tree">
      <Facts rows={rows} />
      <Failure of={status} />
      <div class="actions">
        <CopyButton worded text={tree.path} label="Copy Path" />
        <Button icon="terminal" onPress={() => command('openTerminal', { thread })}>
          Open Terminal
        </Button>
        <Button icon="empty-window" onPress={() => action('openInNewWindow')}>
          Open in New Window
        </Button>
      </div>
      <SandboxNote thread={detail} />
    </Section>
  );
}

function SetupResult({ thread: { id, project, setup } }: { thread: ThreadDetail }): VNode {
  return (
    <Section title="Setup">
      {didAnything(setup) ? (
        <Setup thread={id} setup={setup} open />
      ) : (
        <p class="muted">
          No setup has run here. Add commands in <Link onPress={() => command('showProjectSettings', { project })}>Project Settings</Link>,
          then <Link onPress={() => command('runSetup', { thread: id })}>run setup</Link>.
        </p>
      )}
    </Section>
  );
}

function HtmlPages({ thread: { id: thread, pages } }: { thread: ThreadDetail }): VNode {
  return (
    <Section title="Pages">
      {pages.length === 0 && <p class="muted">There is no HTML page in the tree’s top two levels.</p>}
      {pages.length > 0 && (
        <ul class="rows box">
          {pages.map((page) => (
            <li key={page}>
              <Icon name="globe" />
              <span class="grow">{printable(page)}</span>
              <IconButton icon="go-to-file" label={`Open ${page}`} onPress={() => command('openTreeFile', { thread, path: page })} />
              <Button label={`Preview ${page}`} onPress={() => command('preview', { thread, page })}>
                Preview
              </Button>
            </li>
          ))}
        </ul>
      )}
    </Section>
  );
}

export function BuiltPage({ id }: { id: string }): VNode {
  const loading = useThread();
  const lead = loading.value && <Link onPress={() => command('openThread', { thread: id })}>{printable(loading.value.title)}</Link>;
  return (
    <Page title="What this thread built" lead={lead}>
      <Loaded from={loading} waiting="Reading the thread…">
        {(thread) =>
          isUsable(thread) ? (
            <>
              <Tree thread={thread} />
              <SetupResult thread={thread} />
              <HtmlPages thread={thread} />
            </>
          ) : (
            <Unusable thread={thread} />
          )
        }
      </Loaded>
    </Page>
  );
}
