import type { ForkPoint } from '../../protocol/agents';
import {
  unsandboxedNote,
  type Comparison,
  type Prompt,
  type RestorePreview,
  type SnapshotInfo,
  type ThreadDetail,
  type ThreadState,
  type ThreadSummary,
} from '../../protocol/threads';
import { diffView, filesView, lineCounts } from './files';
import { colors, count, hint, indent, oneLine, seconds, section, shortId, table, when, type Lines } from './format';
import { ENDINGS, itemHeading, questionView, usageText } from './runs';

const STATES: Record<ThreadState, string> = {
  idle: 'idle',
  settingUp: colors.cyan('setting up'),
  running: colors.cyan('running'),
  needsYou: colors.yellow('needs you'),
  cutOff: colors.yellow('cut off'),
  archived: colors.dim('archived'),
  treeMissing: colors.red('tree missing'),
  damaged: colors.red('damaged'),
};

function changesText({ changes, held = 0 }: Pick<ThreadSummary, 'changes'> & { held?: number }): string {
  if (!changes?.files) return held > 0 ? count(held, 'held file') : '';
  const warning = changes.unresolved.length > 0 ? ' unresolved' : changes.wouldConflict.length > 0 ? ' would conflict' : '';
  return `${count(changes.files, 'file')} ${lineCounts(changes)}${colors.yellow(warning)}${held > 0 ? `, ${held} held` : ''}`;
}

export function threadView(thread: ThreadSummary): Lines {
  const { id, title, state, problem, tree, parent, parentTitle, choice, recordedModel, changes, draft, draftAttachments } = thread;
  const rows = table([
    ['State', `${STATES[state]}${problem ? `: ${problem}` : ''}`],
    ['Edits land in', `${tree.path} (${tree.kind === 'off' ? 'your checkout' : 'own tree, not your checkout'})`],
    tree.branch !== null && ['Branch', tree.branch],
    parent !== null && ['Forked from', `${parent} ${oneLine(parentTitle ?? '')}`],
    ['Agent', [choice.agent, choice.model ?? recordedModel, `mode ${choice.mode}`].filter(Boolean).join(', ')],
    changesText(thread) !== '' && ['Staged', changesText(thread)],
    ...(changes?.overlaps ?? []).map((overlap) => [`Also in ${overlap.thread}`, oneLine(overlap.paths.join(', '))]),
  ]);
  return [
    `${colors.bold(id)}  ${oneLine(title)}`,
    indent(rows),
    draft !== null && section('Its prompt, unsent:', draft),
    section(
      'Attached to it:',
      draftAttachments.map(({ path }) => path),
    ),
  ];
}

/** Each fork under its parent. */
export function threadsView(threads: ThreadSummary[]): Lines {
  if (threads.length === 0) return ['There are no threads.', hint('ask "…"', 'To start one')];
  const ids = new Set(threads.map(({ id }) => id));
  const several = new Set(threads.map(({ project }) => project)).size > 1;
  const rowsOf = (thread: ThreadSummary, depth: number): string[][] => [
    [
      colors.bold(thread.id),
      STATES[thread.state],
      `${depth ? `${'  '.repeat(depth - 1)}└ ` : ''}${oneLine(thread.title, 50)}`,
      changesText(thread),
      several ? thread.project : '',
    ],
    ...threads.filter(({ parent }) => parent === thread.id).flatMap((fork) => rowsOf(fork, depth + 1)),
  ];
  return table(threads.filter(({ parent }) => parent === null || !ids.has(parent)).flatMap((thread) => rowsOf(thread, 0)));
}

function promptView({ number, text, at, snapshot, items, end }: Prompt): Lines {
  const said = items.map((item): Lines => {
    if (item.kind === 'question') return !item.answer && questionView(item);
    const body = item.kind === 'text' || (item.kind === 'tool' && item.action === 'execute') ? item.text.trimEnd() : '';
    return [itemHeading(item), body !== '' && body];
  });
  return [
    '',
    `${colors.bold(`Prompt ${number}`)}  ${colors.dim(`${when(at)}, snapshot ${shortId(snapshot)}`)}`,
    indent([text.replace(/^/gm, '> '), said, end?.error && colors.red(end.error.message), filesView(end?.files ?? [])]),
    end && indent(colors.dim([ENDINGS[end.stopReason], seconds(end.ms), usageText(end.usage)].filter(Boolean).join(', '))),
  ];
}

export function threadDetailView(thread: ThreadDetail): Lines {
  const noticesAfter = (prompt: number): Lines =>
    thread.notices.filter(({ afterPrompt }) => afterPrompt === prompt).map(({ text }) => colors.dim(text));
  return [
    threadView(thread),
    !thread.isolation.sandboxed && indent(colors.dim(unsandboxedNote(thread))),
    thread.setup && indent(`Setup: ${thread.setup.status}`),
    noticesAfter(0),
    thread.prompts.map((prompt) => [promptView(prompt), noticesAfter(prompt.number)]),
    '',
    section('Snapshots:', timelineView(thread.snapshots)),
  ];
}

export function timelineView(snapshots: SnapshotInfo[]): Lines {
  const leftOut = ({ skipped }: SnapshotInfo): string =>
    skipped.length > 0 ? colors.yellow(`${count(skipped.length, 'path')} left out`) : '';
  return table(
    snapshots.map((snapshot) => [colors.bold(shortId(snapshot.id)), when(snapshot.at), oneLine(snapshot.label), leftOut(snapshot)]),
  );
}

export function restorePreviewView({ label, files, others }: RestorePreview): Lines {
  return [
    `Going back to "${oneLine(label)}" changes ${count(files.length, 'file')}. The present ones are kept as a safety snapshot.`,
    indent(filesView(files)),
    section(
      'It replaces changes that this thread did not make:',
      table(others.map(({ path, by }) => [path, by === null ? 'yours' : oneLine(by)])),
    ),
  ];
}

function conditionText(value: unknown): string {
  if (value === null) return 'unknown';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function forkPointView({ identity, conditions, records }: ForkPoint): Lines {
  return [
    section(
      'Identity:',
      table([
        ['thread', identity.thread],
        ['last entry', identity.lastEntry],
        ['parent', identity.parent ?? 'none'],
      ]),
    ),
    conditions
      ? section('Conditions:', table(Object.entries(conditions).map(([name, value]) => [name, conditionText(value)])))
      : 'Nothing has run yet.',
    section(
      'Recorded at:',
      records.map(({ prompt, at }) => `prompt ${prompt}, ${when(at)}`),
    ),
  ];
}

export function comparisonView({ threads, differences, diffs }: Comparison): Lines {
  const row = (name: string, cell: (thread: Comparison['threads'][number]) => string): string[] => [name, ...threads.map(cell)];
  return [
    table([
      row('', ({ id }) => colors.bold(id)),
      row('title', ({ title }) => oneLine(title, 40)),
      row('state', ({ state }) => STATES[state]),
      ...differences.map(({ condition, values }) => [colors.yellow(condition), ...values.map((value) => oneLine(value, 40))]),
      row('checks', ({ verify }) => (verify ? `${verify.status}${verify.stale ? ' (stale)' : ''}` : 'not run')),
      row('time', ({ ms }) => seconds(ms)),
      row('use', ({ usage }) => usageText(usage) || 'none'),
      row('changes', (thread) => changesText(thread) || 'none'),
    ]),
    diffs.map(({ files }, at) => {
      const heading = `From ${threads[0]?.id} to ${threads[at + 1]?.id}:`;
      return ['', files.length > 0 ? [section(heading, filesView(files)), diffView(files)] : `${heading} the same files.`];
    }),
  ];
}
