import type { VNode } from 'preact';
import type { ProjectStorage, StorageReport } from '../../server/protocol/projects';
import { call, command } from '../host/bridge';
import { Button, IconButton, Link } from '../parts/controls';
import { Banner, Empty, Loaded, Page } from '../parts/layout';
import { count, printable } from '../text/format';
import { DeleteClean, SizeText, StorageRows, Totals, useStorage } from './project-storage';

function Stuck({ stuck, reload }: Pick<StorageReport, 'stuck'> & { reload(): void }): VNode {
  return (
    <Banner tone="warning" actions={<Button onPress={() => call('storage/emptyTrash', {}).then(reload)}>Try Again</Button>}>
      {count(stuck.length, 'deleted tree')} could not be removed. Close whatever still uses the files, then try again.
      <ul>
        {stuck.map(({ path, why }) => (
          <li key={path}>
            <code>{path}</code> {printable(why)}
          </li>
        ))}
      </ul>
    </Banner>
  );
}

function Group({ storage }: { storage: ProjectStorage }): VNode {
  const { path: project, name } = storage;
  return (
    <section class="box" aria-label={project}>
      <div class="group-head">
        <div class="grow">
          <h2>
            <Link onPress={() => command('showProjectSettings', { project, tab: 'storage' })}>{name}</Link>
          </h2>
          <p class="muted path">{project}</p>
        </div>
        <strong>
          <SizeText size={storage} />
        </strong>
      </div>
      <StorageRows storage={storage} />
    </section>
  );
}

export function StoragePage(): VNode {
  const loading = useStorage();
  const actions = (
    <>
      <IconButton icon="refresh" label="Count Again" onPress={loading.reload} />
      <Button onPress={() => command('showProjects', {})}>Projects</Button>
      <DeleteClean projects={loading.value?.projects ?? []} />
    </>
  );
  return (
    <Page title="Storage" lead="The disk that trees and snapshots take. No thread goes unless you delete it." actions={actions}>
      <Loaded from={loading} waiting="Counting sizes…">
        {({ projects, totals, stuck }) => (
          <>
            <Totals
              figures={[
                ['In all', totals.all],
                ['Trees', totals.treeCount],
                ['Size of trees', totals.trees],
                ['Snapshot stores', totals.stores],
              ]}
            />
            {stuck.length > 0 && <Stuck stuck={stuck} reload={loading.reload} />}
            {projects.length === 0 && (
              <Empty icon="database" title="Nothing is stored">
                A project shows here from its first thread on.
              </Empty>
            )}
            {projects
              .toSorted((a, b) => b.bytes - a.bytes)
              .map((storage) => (
                <Group key={storage.path} storage={storage} />
              ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
