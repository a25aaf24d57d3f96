import { join } from 'node:path';
import type { ChangesetBrief } from '../protocol/changesets';
import type { Attachment, SnapshotInfo, ThreadState, ThreadSummary } from '../protocol/threads';
import { branchOf } from '../trees/tree';
import type { Brief } from './brief';
import type { SnapshotRecord } from './log';
import type { Thread } from './thread';

export function snapshotInfo({ id, at, reason, label, prompt, skipped }: SnapshotRecord): SnapshotInfo {
  return { id, at, reason, label, prompt, skipped };
}

function stateOf(thread: Thread, treeProblem: string | undefined): ThreadState {
  if (thread.questions.size > 0) return 'needsYou';
  if (thread.activity('setup')) return 'settingUp';
  if (thread.activity('run')) return 'running';
  if (thread.facts.archived) return 'archived';
  if (treeProblem) return 'treeMissing';
  return thread.prompts.at(-1)?.end?.stopReason === 'cut_off' ? 'cutOff' : 'idle';
}

const pathSets = new WeakMap<Brief['changes'], Set<string>>();

function pathsOf({ changes }: Brief): Set<string> {
  const paths = pathSets.get(changes) ?? new Set(changes.map(({ path }) => path));
  pathSets.set(changes, paths);
  return paths;
}

/** The rail has no room for more. */
const MOST_OVERLAPS = 10;

function changesOf(thread: Thread): ChangesetBrief | null {
  const { brief, facts } = thread;
  if (!brief?.files) return null;
  const overlaps: ChangesetBrief['overlaps'] = [];
  for (const other of thread.context.threads.usable) {
    if (other === thread || !other.brief || other.facts.checkout !== facts.checkout || overlaps.length === MOST_OVERLAPS) continue;
    const theirs = pathsOf(other.brief);
    const paths = brief.changes.filter(({ path }) => theirs.has(path)).map(({ path }) => path);
    if (paths.length > 0) overlaps.push({ thread: other.id, paths });
  }
  const { files, added, removed, wouldConflict } = brief;
  return { files, added, removed, wouldConflict, unresolved: facts.conflicts.map(({ path }) => path), overlaps };
}

/** A fork's draft is its parent's next prompt. */
function draftAttachmentsOf({ context, facts, prompts, root }: Thread): Attachment[] {
  const handed = facts.parent === null ? undefined : context.threads.exactly(facts.parent)?.prompts[prompts.length];
  return handed?.text === facts.draft ? handed.attachments.map((one) => ({ ...one, path: join(root, one.path) })) : [];
}

function damagedSummary(thread: Thread): ThreadSummary {
  const { id, facts, damage, lastEntry } = thread;
  const { title = `Thread ${id}`, project = '', checkout = '', createdAt = '' } = facts;
  const path = join(thread.context.home.trees, id);
  return {
    id,
    title,
    project,
    checkout,
    createdAt,
    parent: null,
    parentTitle: null,
    tree: { kind: 'copy', path, branch: null },
    cwd: path,
    state: 'damaged',
    problem: damage?.message,
    updatedAt: lastEntry.at,
    promptCount: 0,
    choice: { agent: 'shell', mode: 'ask' },
    recordedModel: null,
    changes: null,
    held: 0,
    terminal: false,
    draft: null,
    draftAttachments: [],
  };
}

export function summaryOf(thread: Thread): ThreadSummary {
  if (thread.damage) return damagedSummary(thread);
  const { id, facts, place, root } = thread;
  const { title, project, checkout, parent, kind, createdAt, choice, draft } = facts;
  const problem = facts.archived ? undefined : place?.problem;
  return {
    id,
    title,
    project,
    checkout,
    parent,
    createdAt,
    choice,
    draft,
    draftAttachments: draftAttachmentsOf(thread),
    problem,
    parentTitle: (parent && thread.context.threads.exactly(parent)?.facts.title) ?? facts.parentTitle,
    tree: { kind, path: root, branch: kind === 'worktree' ? branchOf(id) : null },
    cwd: join(root, facts.subfolder),
    state: stateOf(thread, problem),
    updatedAt: thread.lastEntry.at,
    promptCount: thread.prompts.length,
    recordedModel: thread.conditions.at(-1)?.conditions.model ?? null,
    changes: changesOf(thread),
    held: thread.brief?.held ?? 0,
    terminal: facts.terminal !== null,
  };
}
