import * as vscode from 'vscode';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { ThreadList } from './threads';

const MEMORY_KEY = 'focusedThread';

/** The thread that the status bar describes and that palette commands act on: the one whose tab or review was in front last. */
export class Focus {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Another thread got the focus, or the focused one changed. */
  readonly onDidChange = this.changed.event;
  private id: string | undefined;

  constructor(
    private readonly threads: ThreadList,
    private readonly memory: vscode.Memento,
  ) {
    this.id = memory.get(MEMORY_KEY);
    threads.onDidChangeThread(({ thread }) => thread.id === this.id && this.changed.fire());
    threads.onDidRemove((id) => id === this.id && this.set(undefined));
  }

  get thread(): ThreadSummary | undefined {
    return this.id === undefined ? undefined : this.threads.get(this.id);
  }

  set(id: string | undefined): void {
    if (id === this.id) return;
    this.id = id;
    void this.memory.update(MEMORY_KEY, id);
    this.changed.fire();
  }
}
