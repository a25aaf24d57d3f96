import * as vscode from 'vscode';
import type { Page, Signal, Signals, View, ViewOf } from '../../server/protocol/webview';
import type { Services } from '../services/services';
import { shortened } from '../ui/text';
import { Bridge, type PageActions } from './bridge';
import { loadPage } from './html';

export interface PageKind<P extends Page> {
  title(view: ViewOf<P>): string;
  /** Views with the same key share a tab. */
  key?(view: ViewOf<P>): string;
  /** The tab closes once all of these threads are deleted. */
  threads?(view: ViewOf<P>): string[];
  actions?(view: ViewOf<P>, panel: vscode.WebviewPanel): PageActions;
  /** The user brought the tab to the front. */
  activated?(view: ViewOf<P>): void;
}

/** The open tabs of one page. */
export class Panels<P extends Page> {
  private readonly bridges = new Map<string, Bridge>();

  constructor(
    private readonly services: Services,
    page: P,
    private readonly kind: PageKind<P>,
  ) {
    const editorChanged = (): void => this.sendAll('editorChanged', null);
    services.context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(`offshoot.${page}`, {
        deserializeWebviewPanel: async (panel, state?: { view?: View }) => {
          const view = state?.view?.page === page ? (state.view as ViewOf<P>) : undefined;
          if (view && !this.bridges.has(this.keyOf(view))) this.adopt(panel, view);
          else panel.dispose();
        },
      }),
      services.threads.onDidChange(() => this.bridges.forEach((bridge) => this.retitle(bridge))),
      services.threads.onDidRemove((id) => this.closeTabsOf(id)),
      services.context.secrets.onDidChange(editorChanged),
      vscode.lm.onDidChangeChatModels(editorChanged),
      vscode.workspace.onDidChangeWorkspaceFolders(editorChanged),
    );
  }

  open(view: ViewOf<P>, column = vscode.ViewColumn.Active): Bridge {
    const known = this.bridges.get(this.keyOf(view));
    known?.panel.reveal();
    known?.show(view);
    if (known) return known;
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    return this.adopt(vscode.window.createWebviewPanel(`offshoot.${view.page}`, this.kind.title(view), column, options), view);
  }

  sendAll<S extends Signal>(signal: S, payload: Signals[S]): void {
    for (const bridge of this.bridges.values()) bridge.send(signal, payload);
  }

  private keyOf(view: ViewOf<P>): string {
    return this.kind.key?.(view) ?? this.kind.threads?.(view).join() ?? '';
  }

  private adopt(panel: vscode.WebviewPanel, view: ViewOf<P>): Bridge {
    const { extensionUri } = this.services.context;
    const actions: PageActions = { copy: (text) => vscode.env.clipboard.writeText(text), ...this.kind.actions?.(view, panel) };
    const bridge = new Bridge(this.services, panel, view, actions);
    const reportIfActive = (): unknown => panel.active && this.kind.activated?.(view);
    this.bridges.set(this.keyOf(view), bridge);
    panel.onDidDispose(() => this.bridges.delete(this.keyOf(view)));
    panel.onDidChangeViewState(reportIfActive);
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'icon.png');
    loadPage(panel.webview, extensionUri);
    reportIfActive();
    return bridge;
  }

  private retitle({ panel, view }: Bridge): void {
    panel.title = this.kind.title(view as ViewOf<P>);
  }

  private closeTabsOf(deleted: string): void {
    for (const { panel, view } of this.bridges.values()) {
      const ids = this.kind.threads?.(view as ViewOf<P>) ?? [];
      if (ids.includes(deleted) && !ids.some((id) => this.services.threads.get(id))) panel.dispose();
    }
  }
}

const LONGEST_TAB_TITLE = 40;

export function tabTitleOf({ threads }: Services, id: string): string {
  return shortened(threads.get(id)?.title ?? 'Thread', LONGEST_TAB_TITLE);
}
