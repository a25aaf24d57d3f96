import { posix } from 'node:path';
import type * as vscode from 'vscode';
import type { ChangesetBrief, ChangesetFile } from '../../server/protocol/changesets';
import type { ThreadState, ThreadSummary } from '../../server/protocol/threads';
import { fileCommand, fileIcon } from '../changes/file-rows';
import { menuCommand } from '../services/commands';
import type { Services } from '../services/services';
import { describeSnapshot } from '../snapshots/timeline';
import { describeChange, joinParts, lineCounts, unheld } from '../ui/file-changes';
import { count, listed } from '../ui/text';
import { hasChanges, hasOwnTree, isBusy } from '../ui/thread-state';
import { coloured, row, type RailNode } from './node';

const WARNING = 'list.warningForeground';
const MOST_FILES_SHOWN_UNASKED = 30;
const STATES: Record<Exclude<ThreadState, 'idle'>, [words: string, icon: string, color: string]> = {
  settingUp: ['setting up', 'gear~spin', 'progressBar.background'],
  running: ['running', 'loading~spin', 'progressBar.background'],
  needsYou: ['needs you', 'bell-dot', WARNING],
  cutOff: ['cut off', 'debug-disconnect', WARNING],
  archived: ['archived', 'archive', 'disabledForeground'],
  treeMissing: ['tree missing', 'error', 'list.errorForeground'],
  damaged: ['damaged', 'error', 'list.errorForeground'],
};

function appearance({ state, terminal, changes, held, parent }: ThreadSummary): { words?: string; icon: string | vscode.ThemeIcon } {
  if (state !== 'idle') return { words: STATES[state][0], icon: coloured(STATES[state][1], STATES[state][2]) };
  if (terminal) return { words: 'in a terminal', icon: 'terminal' };
  if (!changes && held > 0) return { words: count(held, 'held file'), icon: 'lock' };
  if (!changes) return { icon: parent ? 'repo-forked' : 'comment-discussion' };
  if (changes.unresolved.length > 0) return { words: 'has conflicts', icon: coloured('git-merge', WARNING) };
  if (changes.wouldConflict.length > 0) return { words: 'would conflict', icon: coloured('warning', WARNING) };
  return { words: 'has changes', icon: coloured('request-changes', 'gitDecoration.modifiedResourceForeground') };
}

function warningRows({ threads }: Services, thread: string, { unresolved, wouldConflict, overlaps }: ChangesetBrief): RailNode[] {
  const warning = (key: string, label: string, paths: string[], advice: string, command: vscode.Command): RailNode[] =>
    paths.length === 0
      ? []
      : [
          row({
            id: `${thread}/${key}`,
            label,
            description: paths.slice(0, 5).join(', '),
            tooltip: `${listed(paths)}\n\n${advice}`,
            icon: coloured('warning', WARNING),
            command,
          }),
        ];
  return [
    ...warning('unresolved', 'Conflicts to resolve', unresolved, 'Click to resolve them.', menuCommand('resolveConflicts', { thread })),
    ...warning(
      'conflict',
      'You changed these too',
      wouldConflict,
      'Landing would be refused. Click to update and review.',
      menuCommand('updateAndReview', { thread }),
    ),
    ...overlaps.flatMap(({ thread: other, paths }) => {
      const label = `Also changed by "${threads.get(other)?.title ?? other}"`;
      return warning(
        `overlap/${other}`,
        label,
        paths,
        'The second to land will need an update. Click to compare.',
        menuCommand('compare', { threads: [thread, other] }),
      );
    }),
  ];
}

function fileRow(thread: string, file: ChangesetFile): RailNode {
  const { path } = file;
  return row({
    id: `${thread}/file/${path}`,
    label: posix.basename(path),
    description: describeChange(file),
    tooltip: path,
    icon: fileIcon(file),
    traits: ['file'],
    command: fileCommand(thread, file),
    subject: { thread, path, files: [path] },
  });
}

async function changeRows({ changesets }: Services, { id: thread, changes: brief }: ThreadSummary, expanded: boolean): Promise<RailNode[]> {
  const { files, verify, skipped } = changesets.get(thread) ?? (await changesets.refresh(thread));
  const [staged, held] = [unheld(files), files.filter((file) => file.held)];
  const checks = verify && verify.status !== 'none' && `checks ${verify.stale ? 'stale' : verify.status}`;
  const changes = row({
    id: `${thread}/changes`,
    label: 'Changes',
    description: joinParts(count(staged.length, 'file'), lineCounts(brief ?? {}), checks),
    icon: 'diff-multiple',
    traits: ['changes'],
    command: menuCommand('review', { thread }),
    subject: { thread },
    expanded: expanded && staged.length <= MOST_FILES_SHOWN_UNASKED,
    children: () => staged.map((file) => fileRow(thread, file)),
  });
  const heldApart = row({
    id: staged.length > 0 ? `${thread}/held` : `${thread}/held/alone`, // a new id, so that it opens once it is all that is left
    label: 'Held',
    description: 'lands only when chosen',
    icon: 'lock',
    expanded: expanded && staged.length === 0 && held.length <= MOST_FILES_SHOWN_UNASKED,
    children: () => held.map((file) => fileRow(thread, file)),
  });
  const leftOut = row({
    id: `${thread}/skipped`,
    label: 'Left out',
    description: count(skipped.length, 'file'),
    icon: 'circle-slash',
    children: () => skipped.map(({ path, why }) => row({ id: `${thread}/skipped/${path}`, label: path, description: why, icon: 'file' })),
  });
  return [staged.length > 0 && changes, held.length > 0 && heldApart, skipped.length > 0 && leftOut].filter((node) => node !== false);
}

async function snapshotRows({ backend }: Services, { id: thread, project }: ThreadSummary): Promise<RailNode[]> {
  const { snapshots } = await backend.call('thread/get', { thread });
  const rows = snapshots.map((snapshot, at) => {
    const earlier = snapshots[at - 1];
    return row({
      id: `${thread}/snapshot/${at}`,
      label: snapshot.label,
      description: describeSnapshot(snapshot),
      tooltip: [snapshot.label, listed(snapshot.skipped.map(({ path, why }) => `Left out: ${path} (${why})`))].join('\n').trim(),
      icon: snapshot.reason === 'safety' ? 'shield' : 'git-commit',
      traits: ['snapshot'],
      command:
        earlier &&
        menuCommand('showSnapshotDiff', {
          thread,
          project,
          from: earlier.id,
          to: snapshot.id,
          title: `${earlier.label} → ${snapshot.label}`,
        }),
      subject: { thread, snapshot: snapshot.id },
    });
  });
  return rows.reverse();
}

export function threadRow(services: Services, thread: ThreadSummary, forks: RailNode[]): RailNode {
  const { id, title, changes, held, parentTitle, tree, state } = thread;
  const { words, icon } = appearance(thread);
  const description = joinParts(words, !hasOwnTree(thread) && 'your checkout', parentTitle !== null && `forked from ${parentTitle}`);
  const timeline = row({ id: `${id}/timeline`, label: 'Timeline', icon: 'history', children: () => snapshotRows(services, thread) });
  return row({
    // VS Code remembers by id whether a row is open, so a new id opens the row when it gets its first fork.
    id: forks.length > 0 ? `${id}/forked` : id,
    label: title,
    description,
    tooltip: [title, description, thread.problem, joinParts(thread.choice.agent, count(thread.promptCount, 'prompt'), tree.branch ?? id)]
      .filter(Boolean)
      .join('\n'),
    icon,
    traits: [
      'thread',
      state,
      isBusy(thread) && 'busy',
      hasChanges(thread) && state !== 'treeMissing' && 'changed',
      hasOwnTree(thread) && 'ownTree',
    ],
    command: menuCommand('openThread', { thread: id }),
    subject: { thread: id },
    expanded: forks.length > 0,
    children: async () => [
      ...(changes ? warningRows(services, id, changes) : []),
      ...(changes || held > 0 ? await changeRows(services, thread, forks.length === 0) : []),
      timeline,
      ...forks,
    ],
  });
}
