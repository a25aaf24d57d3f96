import { posix } from 'node:path';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Changeset, FileChange } from '../../server/protocol/changesets';
import type { SeenChangeset } from '../../server/protocol/commands';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import type { ThreadChange } from '../services/threads';
import {
  activeColumn,
  FILES_AT_ONCE,
  focusColumn,
  leaveThreadTab,
  openFileDiff,
  openMultiDiff,
  sidesOf,
  tabsLabelled,
  type DiffSides,
} from '../snapshots/diff-editor';
import { snapshotUri } from '../snapshots/snapshot-files';
import { Drafts } from '../thread/drafts';
import { treeUri } from '../ui/editors';
import { unheld } from '../ui/file-changes';
import { quoted, shortened } from '../ui/text';
import { hasChanges, isRunning, WITH_CHANGES } from '../ui/thread-state';
import { awaitPause } from './attention';

const SCHEME = 'offshoot-review';
/** A review's label starts with this, and the thread's id. */
const LABEL = /^Review ([0-9a-f]{8}): /;

function sidesIn({ id, project }: ThreadSummary, { base, stagedAt }: Changeset, file: FileChange): DiffSides {
  return sidesOf(
    file,
    (path) => snapshotUri({ project, snapshot: base, path, baseOf: id }),
    (path) => treeUri(stagedAt, path),
  );
}

function runEnded({ thread, previous }: ThreadChange): boolean {
  return previous !== undefined && !isRunning(thread) && (isRunning(previous) || thread.promptCount > previous.promptCount);
}

/** The multi-file diff editor on a changeset. Its right side is the tree's own files. */
export class Reviews {
  private readonly opened = new Map<string, SeenChangeset>();
  /** The threads whose changeset has stayed as it was since their review opened. A run that leaves it so opens nothing. */
  private readonly current = new Set<string>();
  private readonly oneAtATime = pLimit(1);
  private readonly drafts: Drafts;

  constructor(private readonly services: Services) {
    const { context, commands, changesets, threads, focus } = services;
    this.drafts = new Drafts(services);
    commands.resolveUris((uri) => (uri.scheme === SCHEME ? (JSON.parse(uri.query) as object) : undefined));
    commands.registerForThread(
      'review',
      (thread, { path }) => (path === undefined ? this.open(thread) : this.openFile(thread, path)),
      WITH_CHANGES,
    );
    commands.registerForThread('reviewNextFiles', (thread, { skip }) => this.open(thread, skip));
    threads.onDidRemove((id) => {
      this.opened.delete(id);
      void this.close(id);
    });
    changesets.onDidChange((id) => {
      if (changesets.get(id)?.token !== this.opened.get(id)?.token) this.current.delete(id);
    });
    threads.onDidChangeThread((change) => {
      const { thread, previous } = change;
      if (runEnded(change) && thread.id === focus.thread?.id) void commands.reporting(() => this.openAfterRun(thread));
      else if (previous && hasChanges(previous) && !hasChanges(thread)) void this.close(thread.id);
    });
    const followFocus = (): void => {
      const id = this.inFront();
      if (id && threads.get(id)) focus.set(id);
    };
    context.subscriptions.push(
      vscode.window.tabGroups.onDidChangeTabs(followFocus),
      vscode.window.tabGroups.onDidChangeTabGroups(followFocus),
    );
  }

  /** What the active editor shows of the thread's changeset, if it is its review. */
  seenInFront(thread: string): SeenChangeset | undefined {
    return this.inFront() === thread ? this.opened.get(thread) : undefined;
  }

  /** While one review replaces another, the title bar's buttons still belong to the old one. */
  isVisible(thread: string): boolean {
    return this.tabsOf(thread).some(({ isActive }) => isActive);
  }

  async open(thread: ThreadSummary, skip = 0): Promise<void> {
    const changeset = await this.services.changesets.refresh(thread.id);
    if (changeset.files.length === 0) throw new OffshootError('NOTHING_TO_DO', `${quoted(thread.title)} has no changes.`);
    if (unheld(changeset.files).length === 0) {
      throw new OffshootError(
        'NOTHING_TO_DO',
        `${quoted(thread.title)} has only held files, which land when you choose them in the rail or in Source Control.`,
      );
    }
    await this.show(thread, changeset, skip);
  }

  /** After a part was landed or dropped, an open review shows the rest. */
  async refresh(thread: ThreadSummary): Promise<void> {
    const changeset = await this.services.changesets.refresh(thread.id);
    if (unheld(changeset.files).length === 0) await this.close(thread.id);
    else if (this.tabsOf(thread.id).length > 0) await this.show(thread, changeset, 0);
  }

  async close(thread: string): Promise<void> {
    await vscode.window.tabGroups.close(this.tabsOf(thread));
  }

  private inFront(): string | undefined {
    return LABEL.exec(vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? '')?.[1];
  }

  private tabsOf(thread: string): vscode.Tab[] {
    return tabsLabelled(new RegExp(`^Review ${thread}: `));
  }

  private async openAfterRun(thread: ThreadSummary): Promise<void> {
    if (thread.tree.kind === 'off' || thread.state !== 'idle') return;
    const writing = await awaitPause(this.drafts, thread.id);
    const { changesets, threads, focus } = this.services;
    if (focus.thread?.id !== thread.id || threads.get(thread.id)?.state !== 'idle') return;
    const changeset = await changesets.refresh(thread.id);
    if (unheld(changeset.files).length === 0) return this.close(thread.id);
    if (this.current.has(thread.id) && changeset.token === this.opened.get(thread.id)?.token) return;
    const column = activeColumn();
    await this.show(thread, changeset, 0, writing ? column + 1 : undefined);
    if (writing) await focusColumn(column);
  }

  private show(thread: ThreadSummary, changeset: Changeset, skip: number, column?: number): Promise<void> {
    return this.oneAtATime(() => this.replace(thread, changeset, skip, column));
  }

  private async replace(thread: ThreadSummary, changeset: Changeset, skip: number, column: number | undefined): Promise<void> {
    const { token, base, snapshot } = changeset;
    const files = unheld(changeset.files);
    const next = skip + FILES_AT_ONCE;
    const part = files.length > FILES_AT_ONCE ? `, from ${skip + 1} of ${files.length} files` : '';
    const query = JSON.stringify({ thread: thread.id, seen: { token, base, snapshot }, skip: next, at: Date.now() });
    const source = vscode.Uri.from({ scheme: SCHEME, path: `/${thread.id}/${next < files.length ? 'more' : 'end'}`, query });

    this.opened.set(thread.id, { token, base, snapshot });
    this.current.add(thread.id);
    this.services.focus.set(thread.id);
    const earlier = this.tabsOf(thread.id);
    column ??= earlier[0]?.group.viewColumn;
    await (column === undefined ? leaveThreadTab() : focusColumn(column));
    await openMultiDiff(
      source,
      `Review ${thread.id}: ${shortened(thread.title, 20)}${part}`,
      files.slice(skip, next).map((file) => sidesIn(thread, changeset, file)),
    );
    await vscode.window.tabGroups.close(
      this.tabsOf(thread.id).filter((tab) => earlier.includes(tab)),
      true,
    );
  }

  private async openFile(thread: ThreadSummary, path: string): Promise<void> {
    const changeset = await this.services.changesets.refresh(thread.id);
    const file = changeset.files.find((candidate) => candidate.path === path);
    if (!file) throw new OffshootError('NOTHING_TO_DO', `${path} is not among the changes of ${quoted(thread.title)}.`);
    this.services.focus.set(thread.id);
    await leaveThreadTab();
    await openFileDiff(sidesIn(thread, changeset, file), `${posix.basename(path)} (${shortened(thread.title, 20)})`);
  }
}
