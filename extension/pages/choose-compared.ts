import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { pickThread, toThreadPick } from '../ui/pick-thread';

function areKin(a: ThreadSummary, b: ThreadSummary): boolean {
  return a.parent === b.id || b.parent === a.id || (a.parent !== null && a.parent === b.parent);
}

/** Asks which threads to set beside `id`, or beside the focused one. Its parent, forks and siblings start out ticked. */
export async function chooseCompared({ threads, focus }: Services, id?: string): Promise<string[] | undefined> {
  await threads.load();
  const tooFew = new OffshootError('NOTHING_TO_DO', 'Compare needs two threads of one project. Fork a thread, or use Try Several Ways.');
  if (threads.all.length < 2) throw tooFew;
  const first = id ? await threads.require(id) : (focus.thread ?? (await pickThread(threads.all)));
  if (!first) return undefined;
  const others = threads.all.filter((other) => other.project === first.project && other.id !== first.id).reverse();
  if (others.length === 0) throw tooFew;
  const picks = others.map((other) => ({ ...toThreadPick(other), picked: areKin(first, other) }));
  const chosen =
    picks.length === 1
      ? picks
      : await vscode.window.showQuickPick(picks, { canPickMany: true, placeHolder: `Compare “${first.title}” with…` });
  return chosen?.length ? [first.id, ...chosen.map(({ thread }) => thread.id)] : undefined;
}
