import type { Result } from '../protocol/requests';
import { reversed, withChanges } from '../snapshots/diff';
import { nameSome } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { refreshQuietly } from './changeset';
import { assertSaved } from './guards';
import { choose, countFiles, type Choice } from './select';
import { catchUp } from './update';

/** Puts the chosen files back to their base versions. The checkout is not touched. */
export async function drop(open: OpenThread, choice: Choice, signal?: AbortSignal): Promise<Result<'changeset/drop'>> {
  const { thread, store } = open;
  const { staged, files, changes, remaining } = await choose(open, choice, 'drop');
  const back = changes.map(reversed);
  assertSaved(thread.context, thread.root, back);
  const paths = new Set(changes.map(({ path }) => path));
  const safety = await open.snapshotRecord(staged.now, 'safety', `Before dropping ${countFiles(files)}`);
  await open.apply(
    back,
    {
      snapshot: safety,
      set: {
        latest: { ...staged.now, id: await withChanges(store, staged.now.id, back) },
        conflicts: remaining === 0 ? [] : thread.facts.conflicts.filter(({ path }) => !paths.has(path)),
        ...thread.telling(
          `The user dropped your changes to ${nameSome([...paths])}. Those files are as they were before you changed them.`,
        ),
      },
      notice: thread.notice(
        'dropped',
        `Dropped ${countFiles(files)}. The snapshot ${safety.id.slice(0, 8)} still holds ${files.length === 1 ? 'it' : 'them'}.`,
      ),
    },
    { signal },
  );
  if (remaining === 0) await catchUp(open);
  await refreshQuietly(open);
  return { files, safety: safety.id };
}
