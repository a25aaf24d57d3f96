import * as vscode from 'vscode';
import { OffshootError, toErrorBody } from '../../server/protocol/errors';
import {
  GRANTS,
  TOPICS,
  type ActionName,
  type Actions,
  type FromPage,
  type PageRequest,
  type Signal,
  type Signals,
  type ToPage,
  type View,
} from '../../server/protocol/webview';
import type { Services } from '../services/services';

export type PageActions = {
  [A in ActionName]?: (...given: Parameters<Actions[A]>) => ReturnType<Actions[A]> | Thenable<ReturnType<Actions[A]>>;
};

/** Answers one page's requests, and passes on what the backend announces. */
export class Bridge {
  private ready = false;
  private closed = false;

  constructor(
    private readonly services: Services,
    readonly panel: vscode.WebviewPanel,
    public view: View,
    private readonly actions: PageActions,
  ) {
    const { backend } = services;
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      panel.onDidChangeViewState(() => this.send('visible', panel.visible)),
      backend.onDidConnect(() => this.send('reconnected', null)),
      ...TOPICS.map((topic) => backend.on(topic, (payload) => this.send(topic, payload))),
      backend.on('thread/event', (payload) => 'thread' in view && payload.thread === view.thread && this.send('thread/event', payload)),
    );
    panel.onDidDispose(() => {
      this.closed = true;
      listeners.dispose();
    });
  }

  send<S extends Signal>(signal: S, payload: Signals[S]): void {
    if (this.ready) this.post({ type: 'signal', signal, payload });
  }

  show(view: View): void {
    this.view = view;
    if (this.ready && !this.closed) this.send('show', { view, visible: this.panel.visible });
  }

  private post(message: ToPage): void {
    if (!this.closed) void this.panel.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === 'ready') {
      this.ready = true;
      return this.show(this.view);
    }
    try {
      this.post({ type: 'reply', id: message.id, result: await this.answer(message) });
    } catch (error) {
      this.post({ type: 'reply', id: message.id, error: toErrorBody(error) });
    }
  }

  private async answer(request: PageRequest): Promise<unknown> {
    const { methods, commands } = GRANTS[this.view.page];
    const granted: string[] = { call: methods, command: commands, action: Object.keys(this.actions) }[request.type];
    if (!granted.includes(request.name)) throw new OffshootError('FORBIDDEN', `The ${this.view.page} page may not use ${request.name}.`);
    if (request.type === 'command') return this.services.commands.run(request.name, request.argument);
    if (request.type === 'action') return this.actions[request.name]?.(request.argument as never);
    return this.services.backend.call(request.name, request.argument);
  }
}
