import * as vscode from 'vscode';
import type { ReviewComment } from '../../server/protocol/changesets';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import { setContext } from '../services/context-keys';
import type { Services } from '../services/services';
import { SNAPSHOT_SCHEME, snapshotFileOf } from '../snapshots/snapshot-files';
import { quoted } from '../ui/text';

const MEMORY_KEY = 'reviewComments';

interface Draft extends ReviewComment {
  thread: string;
  uri: string;
}

/** Comments on lines of a thread's diff. They wait, through a reload too, until they are sent as one prompt. */
export class ReviewComments {
  private readonly controller = vscode.comments.createCommentController('offshoot', 'Offshoot');
  private readonly drafts = new Map<vscode.CommentThread, Draft>();

  constructor(private readonly services: Services) {
    const { context, commands, threads } = services;
    context.subscriptions.push(this.controller);
    this.controller.options = { prompt: 'Comment for the agent', placeHolder: 'What should the agent change here?' };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => (this.placeOf(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []),
    };
    for (const draft of context.workspaceState.get<Draft[]>(MEMORY_KEY, [])) this.show(draft);
    threads.onDidRemove((id) => this.remove(this.widgetsOf(id)));

    commands.registerNative('addComment', (reply: vscode.CommentReply) => this.add(reply));
    commands.registerNative('addCommentAndSend', async (reply: vscode.CommentReply) =>
      this.send(await threads.require(await this.add(reply))),
    );
    commands.registerNative('deleteComment', (widget: vscode.CommentThread) => this.remove([widget]));
    const only = {
      where: ({ id }: ThreadSummary) => this.widgetsOf(id).length > 0,
      otherwise: 'Write a comment on a line of the diff first.',
    };
    commands.registerForThread('sendComments', (thread) => this.send(thread), { only });
  }

  private placeOf(uri: vscode.Uri): Pick<Draft, 'thread' | 'path' | 'side'> | undefined {
    if (uri.scheme === SNAPSHOT_SCHEME) {
      const file = snapshotFileOf(uri);
      return file?.baseOf ? { thread: file.baseOf, path: file.path, side: 'base' } : undefined;
    }
    const found = this.services.threads.locate(uri);
    return found && { thread: found.thread.id, path: found.path, side: 'tree' };
  }

  private widgetsOf(thread: string): vscode.CommentThread[] {
    return [...this.drafts].filter(([, draft]) => draft.thread === thread).map(([widget]) => widget);
  }

  /** Gives the id of the thread that the comment is for. */
  private async add({ thread: widget, text }: vscode.CommentReply): Promise<string> {
    const place = this.placeOf(widget.uri);
    if (!place) throw new OffshootError('NOT_FOUND', 'The thread that this file belonged to is gone.');
    const { start, end } = widget.range ?? new vscode.Range(0, 0, 0, 0);
    const document = await vscode.workspace.openTextDocument(widget.uri);
    const quote = document.getText(new vscode.Range(start.line, 0, end.line, Number.MAX_SAFE_INTEGER));
    if (text.trim()) this.show({ ...place, uri: widget.uri.toString(), line: start.line + 1, endLine: end.line + 1, quote, text }, widget);
    else widget.dispose();
    return place.thread;
  }

  private show(draft: Draft, existing?: vscode.CommentThread): void {
    const widget =
      existing ??
      this.controller.createCommentThread(vscode.Uri.parse(draft.uri), new vscode.Range(draft.line - 1, 0, draft.endLine - 1, 0), []);
    widget.comments = [{ body: draft.text, mode: vscode.CommentMode.Preview, author: { name: 'You' } }];
    widget.label = 'Not sent yet';
    widget.canReply = false;
    widget.contextValue = 'draft';
    widget.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.drafts.set(this.services.commands.standsFor(widget, { thread: draft.thread }), draft);
    this.remember();
  }

  private remove(widgets: vscode.CommentThread[]): void {
    for (const widget of widgets) {
      this.drafts.delete(widget);
      widget.dispose();
    }
    this.remember();
  }

  private remember(): void {
    setContext('hasComments', this.drafts.size > 0);
    void this.services.context.workspaceState.update(MEMORY_KEY, [...this.drafts.values()]);
  }

  private async send({ id, title, promptCount }: ThreadSummary): Promise<void> {
    const { backend, commands, threads } = this.services;
    const drafts = [...this.drafts.values()].filter(({ thread }) => thread === id);
    if (drafts.length === 0)
      throw new OffshootError('NOTHING_TO_DO', `There are no comments for ${quoted(title)}. Write one on a line of its diff.`);
    this.remove(this.widgetsOf(id));
    try {
      await commands.run('openThread', { thread: id });
      await backend.call('run/review', { thread: id, comments: drafts.map(({ thread, uri, ...comment }) => comment) });
    } catch (error) {
      const neverSent = threads.get(id)?.promptCount === promptCount;
      if (neverSent) for (const draft of drafts) this.show(draft);
      throw error;
    }
  }
}
