import type { VNode } from 'preact';
import type { ProjectInfo, Size } from '../../server/protocol/projects';
import type { ThreadSummary } from '../../server/protocol/threads';
import { action, call, command } from '../host/bridge';
import { useQuery } from '../host/hooks';
import { LineCounts } from '../parts/changes';
import { Button, Icon, Link, Tag } from '../parts/controls';
import { Empty, Failure, Loaded, Page, useFirst } from '../parts/layout';
import { STATE_LOOKS } from '../parts/status';
import { count, printable } from '../text/format';
import { SizeText, useStorage } from './project-storage';

const KINDS: Record<ProjectInfo['kind'], [name: string, icon: string]> = {
  repository: ['Repository', 'repo'],
  subfolder: ['Folder in a repository', 'folder-library'],
  folder: ['Plain folder', 'folder'],
};

function RecentThreads({ threads }: { threads: ThreadSummary[] }): VNode {
  const [shown, more] = useFirst(
    threads.toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt)),
    4,
  );
  if (threads.length === 0) return <p class="muted grow">No threads yet.</p>;
  return (
    <div class="grow">
      <ul class="recent">
        {shown.map(({ id, title, state, changes }) => (
          <li key={id} class="row">
            <Icon
              name={state === 'idle' ? 'comment-discussion' : STATE_LOOKS[state][1]}
              tone={STATE_LOOKS[state][2]}
              label={STATE_LOOKS[state][0]}
            />
            <Link onPress={() => command('openThread', { thread: id })}>{printable(title)}</Link>
            {changes && changes.files > 0 && <LineCounts {...changes} />}
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

function Card({ info, threads, size }: { info: ProjectInfo; threads: ThreadSummary[]; size?: Size }): VNode {
  const { path: project, name, kind, trees, trusted, awaitsApproval } = info;
  return (
    <section class="card stack" aria-label={project}>
      <div>
        <div class="row">
          <Icon name={KINDS[kind][1]} label={KINDS[kind][0]} />
          <h2 class="clip">{name}</h2>
        </div>
        <p class="muted path">{project}</p>
      </div>
      <div class="row wrap">
        <Tag>{count(threads.length, 'thread')}</Tag>
        <Tag tone={trees === 'off' ? 'warning' : undefined}>Trees {trees}</Tag>
        {awaitsApproval ? <Tag tone="warning">Settings await approval</Tag> : trusted && <Tag tone="good">Trusted</Tag>}
        {size && (
          <Link icon="database" onPress={() => command('showProjectSettings', { project, tab: 'storage' })}>
            <SizeText size={size} />
          </Link>
        )}
      </div>
      <RecentThreads threads={threads} />
      <div class="actions">
        <Button primary icon="add" onPress={() => command('newThread', { project })}>
          New Thread
        </Button>
        <Button icon="gear" onPress={() => command('showProjectSettings', { project, tab: 'worktree' })}>
          Project Settings
        </Button>
      </div>
    </section>
  );
}

export function ProjectsPage(): VNode {
  const storage = useStorage();
  const loading = useQuery(
    async () => Promise.all([call('project/list', { include: await action('workspaceFolders') }), call('thread/list', {})]),
    ['thread/changed', 'thread/removed', 'project/changed', 'editorChanged', 'visible'],
  );
  const actions = (
    <Button icon="database" onPress={() => command('showStorage', {})}>
      Storage
    </Button>
  );
  return (
    <Page wide title="Projects" lead="The folders of this window, and every other that has threads." actions={actions}>
      {!loading.error && <Failure of={storage} />}
      <Loaded from={loading} waiting="Finding projects…">
        {([projects, threads]) =>
          projects.length === 0 ? (
            <Empty icon="folder-opened" title="No projects yet">
              Open a folder, and it becomes a project.
            </Empty>
          ) : (
            <div class="cards">
              {projects.map((info) => (
                <Card
                  key={info.path}
                  info={info}
                  threads={threads.filter(({ project }) => project === info.path)}
                  size={storage.value?.projects.find(({ path }) => path === info.path)}
                />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
