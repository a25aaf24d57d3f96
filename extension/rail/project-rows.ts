import type { Landing } from '../../server/protocol/changesets';
import type { ProjectInfo } from '../../server/protocol/projects';
import type { ThreadSummary } from '../../server/protocol/threads';
import { describeLanding } from '../changes/history';
import { menuCommand } from '../services/commands';
import type { Services } from '../services/services';
import { joinParts, listChanges } from '../ui/file-changes';
import { count } from '../ui/text';
import { coloured, row, type RailNode } from './node';
import { threadRow } from './thread-rows';

function landingRow(landing: Landing): RailNode {
  const subject = { project: landing.project, landing: landing.id };
  return row({
    id: `landing/${landing.id}`,
    label: landing.title,
    description: describeLanding(landing),
    tooltip: listChanges(landing.files),
    icon: landing.undone ? 'discard' : 'check',
    traits: [!landing.undone && 'landing'],
    command: menuCommand('showLanding', subject),
    subject,
  });
}

/** Forks go under their parents; one whose parent was deleted moves up. `made` gets every thread's row. */
function threadRows(services: Services, threads: ThreadSummary[], owner: RailNode, made: Map<string, RailNode>): RailNode[] {
  const present = new Set(threads.map(({ id }) => id));
  const byParent = new Map<string | null, ThreadSummary[]>();
  for (const thread of threads) {
    const key = thread.parent !== null && present.has(thread.parent) ? thread.parent : null;
    byParent.set(key, [...(byParent.get(key) ?? []), thread]);
  }
  const build = (thread: ThreadSummary): RailNode => {
    const forks = (byParent.get(thread.id) ?? []).map(build);
    const node = threadRow(services, thread, forks);
    for (const fork of forks) fork.parent = node;
    made.set(thread.id, node);
    return node;
  };
  return (byParent.get(null) ?? []).map((thread) => Object.assign(build(thread), { parent: owner }));
}

export function projectRow(services: Services, info: ProjectInfo, history: Landing[], made: Map<string, RailNode>): RailNode {
  const { path: project, name, kind, trees, awaitsApproval } = info;
  const children: RailNode[] = [];
  const node = row({
    id: project,
    label: name,
    description: joinParts(trees === 'off' && 'trees off'),
    tooltip: project,
    icon: kind === 'repository' ? 'repo' : 'folder',
    traits: ['project'],
    subject: { project },
    expanded: true,
    children: () => children,
  });
  if (awaitsApproval) {
    const command = menuCommand('showProjectSettings', { project });
    children.push(
      row({
        id: `${project}/approval`,
        label: 'Settings await your approval',
        icon: coloured('shield', 'list.warningForeground'),
        command,
      }),
    );
  }
  const threads = services.threads.all.filter((thread) => thread.project === project);
  children.push(...threadRows(services, threads, node, made));
  if (threads.length === 0)
    children.push(row({ id: `${project}/new`, label: 'New Thread', icon: 'add', command: menuCommand('newThread', { project }) }));
  if (history.length > 0) {
    const description = count(history.length, 'landing');
    children.push(
      row({ id: `${project}/history`, label: 'History', description, icon: 'checklist', children: () => history.map(landingRow) }),
    );
  }
  return node;
}

export function footRows(): RailNode[] {
  return [
    row({ id: 'projects', label: 'Projects', icon: 'project', command: menuCommand('showProjects', {}) }),
    row({ id: 'storage', label: 'Storage', icon: 'database', command: menuCommand('showStorage', {}) }),
  ];
}
