import type {
  Changeset,
  ChangesetOutcome,
  CommandResult,
  FileChange,
  Landing,
  LandResult,
  MergeConflict,
  UpdateResult,
} from '../../protocol/changesets';
import { diffView, filesView, skippedView } from './files';
import { colors, count, hint, indent, oneLine, seconds, section, shortId, table, when, type Lines } from './format';

export function changesetView({ id, title, token, stagedAt, files, skipped, manifests, verify }: Changeset): Lines {
  return [
    `${colors.bold(id)}  ${oneLine(title)}`,
    files.length === 0 ? 'Nothing is staged.' : colors.dim(`${count(files.length, 'file')} staged at ${stagedAt} (token ${token})`),
    indent(filesView(files)),
    skippedView(skipped),
    section('Dependency manifests:', manifests),
    verify && `${verify.summary}${verify.stale ? colors.yellow(' (stale: the files have changed since)') : ''}`,
    diffView(files),
  ];
}

export function changesetsView(changesets: Changeset[]): Lines {
  if (changesets.length === 0) return 'No changeset is staged.';
  return table(changesets.map(({ id, title, files }) => [colors.bold(id), count(files.length, 'file'), oneLine(title)]));
}

/** As in "Dropped 2 files." with the files below. */
export function didFiles(verb: string, files: FileChange[]): Lines {
  return [`${verb} ${count(files.length, 'file')}.`, indent(filesView(files))];
}

export function landedView({ landing, files, remaining, rivals }: LandResult): Lines {
  return [
    didFiles('Landed', files),
    remaining > 0 && `Still staged: ${count(remaining, 'file')}.`,
    hint(`changeset undo ${landing}`, 'To take it back'),
    rivals.map((rival) => hint(`delete ${rival}`, 'To delete another way that was tried')),
  ];
}

export function safetyHint(thread: string, safety: string): string {
  return hint(`restore ${thread} --snapshot ${shortId(safety)}`, 'To get the earlier files back');
}

export function mergeConflictsView(thread: string, conflicts: MergeConflict[]): Lines {
  if (conflicts.length === 0) return 'No conflicts.';
  return [
    section(
      `${count(conflicts.length, 'conflict')} to resolve in the tree before landing:`,
      table(conflicts.map(({ path, why }) => [path, why])),
    ),
    hint(`changeset resolve ${thread} --file PATH --take thread|checkout`, 'Edit the files in the tree, or take a side'),
    hint(`changeset resolve ${thread} --agent`, 'Or ask the agent'),
  ];
}

export function updatedView(thread: string, { files, conflicts }: UpdateResult): Lines {
  return [
    files.length > 0 ? didFiles('Updated', files) : "The tree's files needed no change.",
    conflicts.length > 0 && mergeConflictsView(thread, conflicts),
  ];
}

export function historyView(landings: Landing[]): Lines {
  if (landings.length === 0) return 'Nothing has landed in this project.';
  return landings.map(({ id, at, thread, title, files, undone }) => [
    `${colors.bold(id)}  ${when(at)}  ${oneLine(title)} ${colors.dim(`(thread ${thread})`)}${undone ? colors.yellow('  undone') : ''}`,
    indent(filesView(files)),
  ]);
}

export function commandVerdict({ outcome, exitCode, ms }: CommandResult): string {
  const words = {
    running: 'running',
    passed: 'passed',
    failed: `failed with status ${exitCode}`,
    timedOut: 'timed out',
    stopped: 'stopped',
  };
  return (outcome === 'passed' ? colors.green : colors.red)(`${words[outcome]} (${seconds(ms)})`);
}

export function outcomeView({ id, outcome, why, files, conflicts, changedOutside }: ChangesetOutcome): Lines {
  const verb = { landed: colors.green('Landed'), dropped: 'Dropped', kept: 'Kept' }[outcome];
  return [
    files.length > 0 ? [`${verb} ${count(files.length, 'file')}. ${why}`, indent(filesView(files))] : 'No files changed.',
    section(
      'Conflicts:',
      conflicts.map(({ path }) => path),
    ),
    section('Changed in your checkout during the run:', changedOutside),
    outcome === 'kept' && files.length > 0 && [hint(`changeset show ${id}`, 'To review'), hint(`changeset land ${id}`, 'To land')],
  ];
}
