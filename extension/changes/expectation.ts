import * as vscode from 'vscode';
import type { Commands } from '../../server/protocol/commands';
import { isRefusal, OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { notify } from '../ui/dialogs';
import { fileIn, onDisk, pathInside, saveEditsIn } from '../ui/editors';
import { quoted } from '../ui/text';
import { hasOwnTree } from '../ui/thread-state';
import type { Reviews } from './review';

type Chosen = Partial<Commands['land']>;

/** Works out the `expect` token, which makes the backend refuse a changeset other than the one that the person saw. */
export class Expectations {
  private readonly savedHere = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly reviews: Reviews,
  ) {
    services.context.subscriptions.push(vscode.workspace.onDidSaveTextDocument(({ uri }) => this.savedHere.add(onDisk(uri).fsPath)));
    // What an agent writes from here on is not the person's own edit.
    services.threads.onDidChangeThread(({ thread }) => {
      if (thread.state !== 'running' && !thread.terminal) return;
      for (const path of this.savedHere) if (pathInside(thread.tree.path, vscode.Uri.file(path)) !== undefined) this.savedHere.delete(path);
    });
  }

  /** Saves the edits made in the review, and runs `act` with the token. When that is stale it shows the changeset as it is now. */
  async acting(thread: ThreadSummary, chosen: Chosen, act: (expect: string) => Promise<void>): Promise<void> {
    if (!hasOwnTree(thread))
      throw new OffshootError('NOTHING_TO_DO', `${quoted(thread.title)} works in your checkout, so it has no changeset.`);
    try {
      await act(await this.token(thread, chosen));
    } catch (error) {
      if (!isRefusal(error, 'STALE')) throw error;
      await this.reviews.open(thread);
      notify('Nothing was done: the changes are not the ones that you saw. Review them again.', {}, 'warning');
    }
  }

  private async token(thread: ThreadSummary, { expect, seen: given }: Chosen): Promise<string> {
    const { backend, changesets } = this.services;
    const seen = given ?? this.reviews.seenInFront(thread.id) ?? changesets.get(thread.id);
    await saveEditsIn(thread.tree.path);
    if (expect) return expect;
    const now = await changesets.refresh(thread.id);
    if (!seen) return now.token;
    if (now.token === seen.token) return seen.token;
    const { files } = await backend.call('snapshot/diff', { thread: thread.id, from: seen.snapshot, to: now.snapshot });
    const ownEdits = files.every(({ path }) => this.savedHere.has(fileIn(now.stagedAt, path).fsPath));
    // The backend would refuse it too, but only after the person had answered every other question.
    if (!ownEdits || now.base !== seen.base) throw new OffshootError('STALE', 'The changeset has changed.');
    return now.token;
  }
}
