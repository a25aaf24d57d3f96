import type { VNode } from 'preact';
import type { Loss } from '../../server/protocol/errors';
import type { ProjectStorage, Size, StorageReport, TreeStorage } from '../../server/protocol/projects';
import { call, command } from '../host/bridge';
import { useQuery, useSignal, type Loading } from '../host/hooks';
import { Button, Icon, IconButton, Link, Tag } from '../parts/controls';
import { Fold, useFirst } from '../parts/layout';
import { count, dotted, printable, size as sizeOf, whyAtLeast } from '../text/format';

export function useStorage(project?: string): Loading<StorageReport> {
  const loading = useQuery(() => call('storage/report', { project }), ['storage/changed', 'thread/removed']);
  // Counting is slow, so a run is counted at its start and its end, not at each file that it writes.
  useSignal('thread/changed', ({ id, state }) => {
    const knownBusy = loading.value?.projects.some(({ trees }) => trees.some(({ thread, busy }) => thread === id && busy));
    if (!knownBusy || (state !== 'running' && state !== 'settingUp')) loading.reload();
  });
  return loading;
}

export function SizeText({ size }: { size: Size }): VNode {
  return (
    <span class="size">
      {sizeOf(size)}
      {size.atLeast && <small> ({whyAtLeast(size)})</small>}
    </span>
  );
}

export function Totals({ figures }: { figures: [name: string, value: Size | number][] }): VNode {
  return (
    <dl class="totals">
      {figures.map(([name, value]) => (
        <div key={name} class="card">
          <dt>{name}</dt>
          <dd>{typeof value === 'number' ? value : <SizeText size={value} />}</dd>
        </div>
      ))}
    </dl>
  );
}

export function DeleteClean({ projects, project }: { projects: ProjectStorage[]; project?: string }): VNode {
  const any = projects.some(({ trees }) => trees.some(({ losses, busy }) => losses.length === 0 && !busy));
  return (
    <Button icon="trash" disabled={!any} onPress={() => command('deleteCleanThreads', { project })}>
      Delete All Clean Threads
    </Button>
  );
}

const LOSS_NOUNS: Record<Loss['kind'], string> = {
  change: 'unlanded change',
  unsnapshotted: 'unsnapshotted change',
  commit: 'commit',
  ignored: 'ignored file',
  unreadable: 'unreadable path',
};

function LossList({ losses }: { losses: Loss[] }): VNode {
  const [shown, more] = useFirst(losses, 20);
  return (
    <ul class="losses">
      {shown.map(({ kind, path, detail }) => (
        <li key={kind + path}>
          <code>{printable(path)}</code> {printable(dotted(LOSS_NOUNS[kind], detail))}
        </li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

function Losses({ losses }: { losses: Loss[] }): VNode {
  if (losses.length === 0)
    return (
      <p class="note">
        <Icon name="check" tone="good" />
        clean
      </p>
    );
  const counts = Object.entries(LOSS_NOUNS).flatMap(([kind, noun]) => {
    const amount = losses.filter((loss) => loss.kind === kind).length;
    return amount > 0 ? [count(amount, noun)] : [];
  });
  return (
    <Fold
      summary={
        <>
          <Icon name="warning" tone="warning" />
          Deleting would lose {counts.join(', ')}
        </>
      }
    >
      <LossList losses={losses} />
    </Fold>
  );
}

function Bar({ size, largest }: { size: Size; largest: number }): VNode {
  return (
    <div class="measure">
      <SizeText size={size} />
      <div class="bar" aria-hidden="true">
        <div style={{ width: `${(100 * size.bytes) / (largest || 1)}%` }} />
      </div>
    </div>
  );
}

function TreeRow({ tree, largest }: { tree: TreeStorage; largest: number }): VNode {
  const { thread, title, path, archived, busy, losses } = tree;
  return (
    <li>
      <div class="grow">
        <div class="row" title={path}>
          <Link onPress={() => command('openThread', { thread })}>{printable(title)}</Link>
          {archived && <Tag>archived</Tag>}
          {busy && <Tag tone="info">in use</Tag>}
        </div>
        <Losses losses={losses} />
      </div>
      <Bar size={tree} largest={largest} />
      <div class="row-actions">
        {!archived && (
          <IconButton icon="archive" label={`Archive ${title}`} disabled={busy} onPress={() => command('archiveThread', { thread })} />
        )}
        <IconButton icon="trash" label={`Delete ${title}`} onPress={() => command('deleteThread', { thread })} />
      </div>
    </li>
  );
}

/** A project's store, then its trees from the largest, then its spares. */
export function StorageRows({ storage: { store, trees, spares } }: { storage: ProjectStorage }): VNode {
  const largest = Math.max(...[store, ...trees, ...spares].map(({ bytes }) => bytes));
  const [shown, more] = useFirst(
    trees.toSorted((a, b) => b.bytes - a.bytes),
    100,
  );
  const plainRow = (name: string, about: string, size: Size): VNode => (
    <li class="ours">
      <div class="grow">
        {name}
        <p class="note">{about}</p>
      </div>
      <Bar size={size} largest={largest} />
      <div class="row-actions" />
    </li>
  );
  return (
    <ul class="rows">
      {plainRow('Snapshot store', 'Every snapshot, and the history of landings', store)}
      {shown.map((tree) => (
        <TreeRow key={tree.thread} tree={tree} largest={largest} />
      ))}
      {more && <li>{more}</li>}
      {spares.map((spare) =>
        plainRow('Spare tree', spare.ready ? 'Ready for the next thread; it goes after a week unused' : 'Being built', spare),
      )}
    </ul>
  );
}
