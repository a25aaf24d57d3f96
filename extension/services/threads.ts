import * as vscode from 'vscode';
import type { ThreadSummary } from '../../server/protocol/threads';
import { pathInside } from '../ui/editors';
import { hasOwnTree } from '../ui/thread-state';
import type { LiveBackend } from './services';

export interface ThreadChange {
  thread: ThreadSummary;
  previous: ThreadSummary | undefined;
}

/** Every thread of the backend, of any project, kept current from the first connection on. */
export class ThreadList {
  private byId = new Map<string, ThreadSummary>();
  private loading: Promise<void> | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly changedOne = new vscode.EventEmitter<ThreadChange>();
  private readonly removed = new vscode.EventEmitter<string>();
  /** Anything in the list changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidChangeThread = this.changedOne.event;
  readonly onDidRemove = this.removed.event;

  constructor(
    private readonly backend: LiveBackend,
    log: vscode.LogOutputChannel,
  ) {
    backend.on('thread/changed', (thread) => {
      this.put(thread);
      this.changed.fire();
    });
    backend.on('thread/removed', ({ thread }) => {
      this.remove(thread);
      this.changed.fire();
    });
    backend.onDidConnect(() => this.reload().catch((error: Error) => log.error(error)));
  }

  /** Newest first. */
  get all(): ThreadSummary[] {
    return [...this.byId.values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  get(id: string): ThreadSummary | undefined {
    return this.byId.get(id);
  }

  /** The thread whose own tree holds the file, and the file's path in that. */
  locate(uri: vscode.Uri): { thread: ThreadSummary; path: string } | undefined {
    for (const thread of this.byId.values()) {
      const path = hasOwnTree(thread) ? pathInside(thread.tree.path, uri) : undefined;
      if (path !== undefined) return { thread, path };
    }
    return undefined;
  }

  /** As `get`, but it asks the backend about a thread that is not listed yet. */
  async require(id: string): Promise<ThreadSummary> {
    return this.get(id) ?? (await this.backend.call('thread/summary', { thread: id }));
  }

  /** Connects if need be, and resolves once the list is filled. */
  load(): Promise<void> {
    this.loading ??= this.fetch().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    });
    return this.loading;
  }

  reload(): Promise<void> {
    this.loading = undefined;
    return this.load();
  }

  private async fetch(): Promise<void> {
    const threads = await this.backend.call('thread/list', {});
    const listed = new Set(threads.map(({ id }) => id));
    for (const id of this.byId.keys()) if (!listed.has(id)) this.remove(id);
    for (const thread of threads) this.put(thread);
    this.changed.fire();
  }

  private put(thread: ThreadSummary): void {
    const previous = this.byId.get(thread.id);
    this.byId.set(thread.id, thread);
    this.changedOne.fire({ thread, previous });
  }

  private remove(id: string): void {
    this.byId.delete(id);
    this.removed.fire(id);
  }
}
