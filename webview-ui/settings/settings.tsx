import '@vscode-elements/elements/dist/vscode-tab-header/index.js';
import type { VNode } from 'preact';
import type { ViewOf } from '../../server/protocol/webview';
import { call, command } from '../host/bridge';
import { useInterval, useQuery, useRemembered, useSignal } from '../host/hooks';
import { DeleteClean, StorageRows, Totals, useStorage } from '../pages/project-storage';
import { Button, IconButton } from '../parts/controls';
import { Empty, Loaded, Page, Section } from '../parts/layout';
import { baseName } from '../text/paths';
import { SettingsForm } from './form';
import { Problems, TrustPanel } from './trust';

const TABS = { worktree: 'Worktree', storage: 'Storage' };
type Tab = keyof typeof TABS;

/** Nothing announces an edit to a config file, which may come from a pull or another editor. */
const REREAD_MS = 2000;

function WorktreeTab({ project }: { project: string }): VNode {
  const loading = useQuery(() => call('project/settings', { project }), ['project/changed']);
  const info = useQuery(() => call('project/resolve', { path: project }));
  useInterval(loading.reload, REREAD_MS, !loading.error);
  return (
    <Loaded from={loading} waiting="Reading the settings…">
      {(settings) => (
        <>
          <Problems settings={settings} />
          <TrustPanel project={project} trust={settings.trust} />
          <SettingsForm settings={settings} inSubfolder={info.value?.kind === 'subfolder'} reload={loading.reload} />
        </>
      )}
    </Loaded>
  );
}

function StorageTab({ project }: { project: string }): VNode {
  const loading = useStorage(project);
  return (
    <Loaded from={loading} waiting="Counting sizes…">
      {({ projects, projects: [storage] }) => {
        if (!storage)
          return (
            <Empty icon="database" title="Nothing is stored">
              This project takes no disk until its first thread.
            </Empty>
          );
        const actions = (
          <>
            <IconButton icon="refresh" label="Count Again" onPress={loading.reload} />
            <Button onPress={() => command('showStorage', {})}>All Projects</Button>
            <DeleteClean projects={projects} project={project} />
          </>
        );
        return (
          <>
            <Totals
              figures={[
                ['Trees and store', storage],
                ['Snapshot store', storage.store],
                ['Trees', storage.trees.length],
              ]}
            />
            <Section title="Trees" actions={actions}>
              <div class="box">
                <StorageRows storage={storage} />
              </div>
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

function Tabs({ tab, choose }: { tab: Tab; choose(tab: Tab): void }): VNode {
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
    const other = tab === 'worktree' ? 'storage' : 'worktree';
    choose(other);
    document.getElementById(other)?.focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label="Project settings" onKeyDown={onKeyDown}>
      {(Object.keys(TABS) as Tab[]).map((id) => (
        <vscode-tab-header
          key={id}
          id={id}
          panel
          active={id === tab}
          tabIndex={id === tab ? 0 : -1}
          aria-controls="tab"
          onClick={() => choose(id)}
        >
          {TABS[id]}
        </vscode-tab-header>
      ))}
    </div>
  );
}

export function SettingsPage({ view: { project, tab: asked } }: { view: ViewOf<'projectSettings'> }): VNode {
  const [tab, choose] = useRemembered<Tab>('tab', asked ?? 'worktree');
  useSignal('show', ({ view }) => view.page === 'projectSettings' && choose(view.tab ?? 'worktree'));
  return (
    <Page title={`Project Settings: ${baseName(project)}`} lead={project}>
      <Tabs tab={tab} choose={choose} />
      <div class="tab-panel" id="tab" role="tabpanel" aria-labelledby={tab}>
        {tab === 'worktree' ? <WorktreeTab project={project} /> : <StorageTab project={project} />}
      </div>
    </Page>
  );
}
