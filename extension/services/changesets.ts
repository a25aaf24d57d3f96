import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Changeset } from '../../server/protocol/changesets';
import type { ThreadSummary } from '../../server/protocol/threads';
import { pathInside, realPath } from '../ui/editors';
import type { WorkspaceProjects } from './projects';
import type { LiveBackend } from './services';
import type { ThreadList } from './threads';

/** The changesets that this window shows, kept current in the background. */
export class Changesets {
  private readonly shown = new Map<string, Changeset>();
  private readonly queued = new Set<string>();
  private readonly limit = pLimit(2);
  private readonly changed = new vscode.EventEmitter<string>();
  /** Carries the thread's id. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly backend: LiveBackend,
    private readonly projects: WorkspaceProjects,
    threads: ThreadList,
    private readonly log: vscode.LogOutputChannel,
    subscriptions: vscode.Disposable[],
  ) {
    threads.onDidChangeThread(({ thread }) => this.follow(thread));
    threads.onDidRemove((id) => this.forget(id));
    projects.onDidChange(() => threads.all.forEach((thread) => this.follow(thread)));
    // Where the backend watches no files, a save is its only news of an edit in a tree, or of a coming conflict.
    subscriptions.push(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        const found = threads.locate(uri);
        if (found) this.refreshSoon(found.thread.id);
        for (const { id, checkout, files } of this.shown.values()) {
          const saved = pathInside(checkout, vscode.Uri.file(realPath(uri)));
          if (files.some(({ path }) => path === saved)) this.refreshSoon(id);
        }
      }),
    );
  }

  get(thread: string): Changeset | undefined {
    return this.shown.get(thread);
  }

  async refresh(thread: string): Promise<Changeset> {
    const changeset = await this.backend.call('changeset/get', { thread });
    if (changeset.files.length === 0) this.forget(thread);
    else if (JSON.stringify(changeset) !== JSON.stringify(this.shown.get(thread))) {
      this.shown.set(thread, changeset);
      this.changed.fire(thread);
    }
    return changeset;
  }

  private follow(thread: ThreadSummary): void {
    if ((thread.changes || thread.held > 0) && this.projects.holds(thread)) this.refreshSoon(thread.id);
    else this.forget(thread.id);
  }

  private forget(thread: string): void {
    if (this.shown.delete(thread)) this.changed.fire(thread);
  }

  private refreshSoon(thread: string): void {
    if (this.queued.has(thread)) return;
    this.queued.add(thread);
    this.limit(() => {
      this.queued.delete(thread);
      return this.refresh(thread);
    }).catch((error: Error) => this.log.warn(`The changeset of ${thread} could not be read: ${error.message}`));
  }
}
