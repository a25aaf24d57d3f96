import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Landing } from '../../server/protocol/changesets';
import { isRefusal, toErrorBody } from '../../server/protocol/errors';
import { setContext } from '../services/context-keys';
import type { Services } from '../services/services';
import { soon } from '../ui/debounce';
import { showError } from '../ui/errors';
import { count } from '../ui/text';
import { DrawnRows } from './drawn-rows';
import { coloured, row, type RailNode } from './node';
import { footRows, projectRow } from './project-rows';

export class Rail implements vscode.TreeDataProvider<RailNode> {
  private readonly changed = new vscode.EventEmitter<RailNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('offshoot.threads', { treeDataProvider: this, canSelectMany: true });
  private readonly histories = new Map<string, Landing[]>();
  private readonly rows = new DrawnRows((parent) => this.childrenOf(parent));
  private readonly oneAtATime = pLimit(1);
  private threadRows = new Map<string, RailNode>();
  private revealed: string | undefined;

  constructor(private readonly services: Services) {
    const { context, backend, commands, projects, threads, changesets, focus } = services;
    const redraw = soon(() => {
      this.drawBadge();
      if (this.oneAtATime.pendingCount === 0) void this.oneAtATime(() => this.redrawOutdated());
    });
    const reload = (): void => {
      this.histories.clear();
      redraw();
    };
    for (const source of [projects, threads, changesets]) source.onDidChange(redraw);
    focus.onDidChange(() => this.revealFocused());
    backend.on('project/changed', reload);
    backend.onDidConnect(reload);
    commands.register('refresh', async () => {
      reload();
      await Promise.all([projects.reload(), threads.reload()]);
    });
    context.subscriptions.push(
      this.view,
      this.view.onDidChangeVisibility(() => this.revealFocused()),
      this.view.onDidCollapseElement(({ element }) => {
        this.rows.forget(element);
        this.changed.fire([element]);
      }),
    );
  }

  getTreeItem(node: RailNode): vscode.TreeItem {
    return this.services.commands.standsFor(node, node.subject ?? {}).item;
  }

  getParent({ parent }: RailNode): RailNode | undefined {
    return parent;
  }

  getChildren(node?: RailNode): Promise<RailNode[]> {
    return this.rows.draw(node);
  }

  private async redrawOutdated(): Promise<void> {
    const outdated = this.view.visible ? await this.rows.outdated() : [undefined];
    const rows = outdated.filter((node) => node !== undefined);
    if (outdated.length > 0) this.changed.fire(rows.length === outdated.length ? rows : undefined);
  }

  private async childrenOf(node?: RailNode): Promise<RailNode[]> {
    try {
      return await (node ? (node.children?.() ?? []) : this.roots());
    } catch (error) {
      const { message } = toErrorBody(error);
      if (node)
        return [row({ id: `${node.item.id}/error`, label: message, tooltip: message, icon: coloured('error', 'list.errorForeground') })];
      setContext('rail', isRefusal(error, 'GIT_MISSING') ? 'noGit' : 'failed');
      void showError(error, this.services.log);
      return [];
    }
  }

  private async roots(): Promise<RailNode[]> {
    if (!vscode.workspace.workspaceFolders?.length) return [];
    const [projects] = await Promise.all([this.services.projects.load(), this.services.threads.load()]);
    const histories = await Promise.all(projects.map(({ path }) => this.historyOf(path)));
    const made = new Map<string, RailNode>();
    const rows = projects.map((project, at) => projectRow(this.services, project, histories[at] ?? [], made));
    this.threadRows = made;
    setContext('rail', 'empty'); // which welcome view shows, if there are no rows
    setTimeout(() => this.revealFocused());
    return made.size > 0 || histories.flat().length > 0 ? [...rows, ...footRows()] : [];
  }

  /** A history that cannot be read must not hide the threads. */
  private async historyOf(project: string): Promise<Landing[]> {
    const { backend, commands } = this.services;
    const history = this.histories.get(project) ?? (await commands.reporting(() => backend.call('changeset/history', { project }))) ?? [];
    this.histories.set(project, history);
    return history;
  }

  private drawBadge(): void {
    const { projects, threads } = this.services;
    const value = threads.all.filter((thread) => thread.state === 'needsYou' && projects.holds(thread)).length;
    this.view.badge = value > 0 ? { value, tooltip: `${count(value, 'thread')} waiting for your answer` } : undefined;
  }

  private revealFocused(): void {
    const id = this.services.focus.thread?.id;
    const node = id && this.threadRows.get(id);
    if (!node || id === this.revealed || !this.view.visible) return;
    this.revealed = id;
    this.view.reveal(node, { expand: true }).then(undefined, (error: Error) => this.services.log.debug(error.message));
  }
}
