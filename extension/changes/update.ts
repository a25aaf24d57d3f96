import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { confirm, notify } from '../ui/dialogs';
import { fileIn, realPath, saveEditsIn, unsavedDocuments } from '../ui/editors';
import { withProgress } from '../ui/progress';
import { count, listed, quoted } from '../ui/text';
import { WITH_OWN_TREE } from '../ui/thread-state';
import { closeConflictView, CONFLICT_SCHEME } from './conflict-view';
import { guarded, saveFiles } from './guards';
import type { Reviews } from './review';

/** An update reads the checkout from disk, so an unsaved edit would be left out and still be in the way. */
async function saveEditsInTheWay({ changesets }: Services, thread: ThreadSummary): Promise<void> {
  const unsaved = new Set(unsavedDocuments().map(({ uri }) => realPath(uri)));
  const paths = (changesets.get(thread.id)?.files ?? [])
    .map(({ path }) => path)
    .filter((path) => unsaved.has(fileIn(thread.checkout, path).fsPath));
  if (paths.length === 0) return;
  await confirm('Save your changes, so that the update brings them in?', listed(paths), 'Save and Update');
  await saveFiles([thread.checkout], paths);
}

export function registerUpdate(services: Services, reviews: Reviews): void {
  const { backend, commands } = services;

  /** True when it left no conflict. */
  const update = async (thread: ThreadSummary): Promise<boolean> => {
    await saveEditsInTheWay(services, thread);
    await saveEditsIn(thread.tree.path);
    const { files, conflicts } = await guarded(services, thread, 'Update', (allow) =>
      withProgress('Updating from the checkout', (options) => backend.call('changeset/update', { thread: thread.id, allow }, options)),
    );
    await closeConflictView();
    if (conflicts.length === 0) {
      notify(
        files.length > 0
          ? `Brought your changes to ${count(files.length, 'file')} into ${quoted(thread.title)}.`
          : `${quoted(thread.title)} is up to date.`,
      );
      return true;
    }
    await reviews.close(thread.id);
    const remedies = {
      'Resolve Conflicts': () => commands.run('resolveConflicts', { thread: thread.id }),
      'Ask the Agent to Resolve': () => commands.run('askAgentToResolve', { thread: thread.id }),
    };
    notify(
      `The update left ${count(conflicts.length, 'conflict')} in the tree of ${quoted(thread.title)}. Your checkout is untouched.`,
      remedies,
      'warning',
    );
    return false;
  };

  commands.resolveUris((uri) => (uri.scheme === CONFLICT_SCHEME ? (JSON.parse(uri.query) as object) : undefined));
  commands.registerForThread('update', async (thread) => (await update(thread)) && reviews.refresh(thread), WITH_OWN_TREE);
  commands.registerForThread('updateAndReview', async (thread) => (await update(thread)) && reviews.open(thread));
}
