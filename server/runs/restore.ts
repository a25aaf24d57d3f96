import { refreshQuietly, strangerTest } from '../changesets/changeset';
import { assertAsSeen, assertNotHeld, assertSaved } from '../changesets/guards';
import { countFiles } from '../changesets/select';
import { offerSetup } from '../changesets/update';
import { OffshootError } from '../protocol/errors';
import type { Params, Result } from '../protocol/requests';
import type { RestorePreview, RestoreTarget } from '../protocol/threads';
import { briefly, describe } from '../snapshots/describe';
import { diff, withChanges, type Change } from '../snapshots/diff';
import { isUnknown, knownChanges, type Snapshot } from '../snapshots/snapshot';
import { nameSome } from '../system/paths';
import { Selection } from '../threads/choose';
import type { Base, PromptRecord, SnapshotRecord } from '../threads/log';
import type { OpenThread } from '../threads/open';
import { permissionsFrom } from '../threads/permissions';
import type { Thread } from '../threads/thread';
import { pickById } from '../threads/threads';
import { othersChanges } from './others';

export function promptNumbered(thread: Thread, number: number): PromptRecord {
  const prompt = thread.prompts[number - 1];
  if (prompt) return prompt;
  const count = thread.prompts.length;
  throw new OffshootError(
    'NOT_FOUND',
    `"${thread.facts.title}" has no prompt ${number}. ${count === 0 ? 'It has none yet.' : `Its prompts are 1 to ${count}.`}`,
  );
}

/** The same files can be recorded more than once; the newest record counts. */
export function snapshotNamed(thread: Thread, start: string): SnapshotRecord {
  return pickById(thread.snapshots.toReversed(), start, 'snapshot', ({ label }) => label);
}

function recordOf(thread: Thread, to: RestoreTarget): SnapshotRecord {
  if ('snapshot' in to) return snapshotNamed(thread, to.snapshot);
  const record = thread.snapshots['prompt' in to ? promptNumbered(thread, to.prompt).record : (thread.facts.undo ?? -1)];
  if (!record) throw new OffshootError('NOTHING_TO_DO', `"${thread.facts.title}" has no restore to undo.`);
  return record;
}

interface Restoration {
  now: Snapshot;
  record: SnapshotRecord;
  changes: Change[];
  selection?: Selection;
}

async function planRestore(open: OpenThread, to: RestoreTarget, files: string[] | undefined): Promise<Restoration> {
  const { thread, store } = open;
  const record = recordOf(thread, to);
  const now = await open.capture();
  const selection = files && new Selection(files, [thread.root, thread.facts.checkout]);
  await selection?.assertEach(
    async (path) => !path || (await store.find(now.id, path)) || store.find(record.id, path),
    'that snapshot or the files now',
  );
  const stranger = strangerTest(open);
  const changes: Change[] = [];
  for (const change of await knownChanges(store, now, record)) {
    // A file that was ignored is not the agent's to take away, unless it is named.
    const stays = !change.to && !selection?.names(change.path) && (await stranger(change.path));
    if (!stays && (selection?.covers(change.path) ?? true)) changes.push(change);
  }
  return { now, record, changes, selection };
}

export async function previewRestore(open: OpenThread, { to, files }: Params<'snapshot/restorePreview'>): Promise<RestorePreview> {
  const { store } = open;
  const { now, record, changes } = await planRestore(open, to, files);
  const described = await describe(store, now.id, await withChanges(store, now.id, changes), changes);
  return {
    current: now.id,
    target: record.id,
    label: record.label,
    files: described,
    others: await othersChanges(open, record, now.id, changes),
  };
}

/**
 * The base goes back with the files, or the user's newer work would look like something to take away.
 * A path whose file stays as it is, because either snapshot left it out, keeps its base.
 */
async function restoredBase({ thread, store }: OpenThread, { now, record, selection }: Restoration): Promise<Base> {
  const { base } = thread.facts;
  const all = await diff(store, base.id, record.base.id);
  const moving: Change[] = [];
  for (const change of all) {
    const isLeftAlone = (await isUnknown(store, record, change.path)) || (await isUnknown(store, now, change.path));
    if (!isLeftAlone && (selection?.covers(change.path) ?? true)) moving.push(change);
  }
  const id = moving.length === all.length ? record.base.id : await withChanges(store, base.id, moving);
  return { ...(selection ? base : record.base), id };
}

function wordsFor(
  thread: Thread,
  { now, record, changes }: Restoration,
  { to, files }: Params<'snapshot/restore'>,
): { forUser: string; forAgent: string } {
  const point = record.label.replace(/^./, (first) => first.toLowerCase());
  const prompt = record.reason === 'prompt' && record.prompt ? ` ("${promptNumbered(thread, record.prompt).text.slice(0, 200)}")` : '';
  const done = 'undo' in to ? `Undid the last restore, changing ${countFiles(changes)} back` : `Restored ${countFiles(changes)}`;
  return {
    forUser: `${done} to the snapshot ${record.id.slice(0, 8)} (${point}). What was there is kept as ${now.id.slice(0, 8)}.`,
    forAgent: [
      `The user ${'undo' in to ? 'undid a restore' : 'restored a snapshot'}.`,
      `${files ? nameSome(files) : 'The files'} went back to how they were ${point}${prompt}.`,
      'Changes made after that are gone, though this conversation still shows them. Read a file again before you edit it.',
    ].join(' '),
  };
}

export async function restore(
  open: OpenThread,
  params: Params<'snapshot/restore'>,
  signal: AbortSignal,
): Promise<Result<'snapshot/restore'>> {
  const { thread, store } = open;
  const { context, facts } = thread;
  const sharers = thread.place ? [thread] : context.threads.usable.filter((other) => other.root === thread.root);
  for (const sharer of sharers) assertNotHeld(sharer, params);
  const restoration = await planRestore(open, params.to, params.files);
  const { now, record, changes, selection } = restoration;
  assertAsSeen(params.expect, now.id, 'What this would replace');
  assertSaved(context, thread.root, changes);

  const words = wordsFor(thread, restoration, params);
  const isRestored = ({ path }: { path: string }): boolean => selection?.covers(path) ?? true;
  await open.apply(
    changes,
    {
      snapshot: await open.snapshotRecord(now, 'safety', 'undo' in params.to ? 'Before undoing a restore' : 'Before restoring'),
      set: {
        base: await restoredBase(open, restoration),
        latest: { ...now, id: await withChanges(store, now.id, changes) },
        conflicts: [...facts.conflicts.filter((conflict) => !isRestored(conflict)), ...record.conflicts.filter(isRestored)],
        cleared: facts.cleared.filter((conflict) => !isRestored(conflict)),
        undo: thread.snapshots.length,
        ...thread.telling(words.forAgent),
      },
      notice: thread.notice('restored', words.forUser, 'undoRestore'),
    },
    { signal, permissionsOf: permissionsFrom(record.permissions) },
  );
  offerSetup(open, changes);
  await refreshQuietly(open);
  return { restored: record.id, safety: now.id, files: changes.map(briefly) };
}
