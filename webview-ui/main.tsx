import { render, type VNode } from 'preact';
import { useErrorBoundary, useState } from 'preact/hooks';
import { toErrorBody, type ErrorBody } from '../server/protocol/errors';
import type { View } from '../server/protocol/webview';
import { announceReady, on, remember } from './host/bridge';
import { onProblem } from './host/problems';
import { BuiltPage } from './pages/built';
import { ComparePage } from './pages/compare';
import { ForkPointPage } from './pages/fork-point';
import { ProjectsPage } from './pages/projects';
import { StoragePage } from './pages/storage';
import { IconButton } from './parts/controls';
import { Banner, Failure } from './parts/layout';
import { SettingsPage } from './settings/settings';
import './styles/all.css';
import { printable } from './text/format';
import { ThreadPage } from './thread/thread';

function Content({ view }: { view: View }): VNode {
  switch (view.page) {
    case 'thread':
      return <ThreadPage />;
    case 'compare':
      return <ComparePage ids={view.threads} />;
    case 'forkPoint':
      return <ForkPointPage id={view.thread} />;
    case 'built':
      return <BuiltPage id={view.thread} />;
    case 'projects':
      return <ProjectsPage />;
    case 'projectSettings':
      return <SettingsPage view={view} />;
    case 'storage':
      return <StoragePage />;
  }
}

function App({ view }: { view: View }): VNode {
  const [problem, setProblem] = useState<ErrorBody>();
  const [crash, recover] = useErrorBoundary();
  onProblem(setProblem);
  return (
    <>
      {problem && (
        <div class="problem">
          <Banner tone="error" alert actions={<IconButton icon="close" label="Dismiss" onPress={() => setProblem(undefined)} />}>
            {printable(problem.message)}
          </Banner>
        </div>
      )}
      {crash ? (
        <main class="page">
          <Failure of={{ error: toErrorBody(crash), reload: recover }} />
        </main>
      ) : (
        <Content view={view} />
      )}
    </>
  );
}

on('show', ({ view }) => {
  remember('view', view);
  render(<App view={view} />, document.body);
});
announceReady();
