import * as vscode from 'vscode';
import { homeOf } from '../../server/client/home';
import type { CallOptions, ChatRelay, Notifications, Topic } from '../../server/protocol/connection';
import { toErrorBody } from '../../server/protocol/errors';
import type { ClientFacts, Method, Params, Result } from '../../server/protocol/requests';
import type { LiveBackend } from '../services/services';
import type { Session } from './language-client';

const LOOK_AGAIN_MS = 1000;

export class Connection implements LiveBackend, vscode.Disposable {
  private readonly connected = new vscode.EventEmitter<void>();
  readonly onDidConnect = this.connected.event;
  private readonly topics = new Map<Topic, vscode.EventEmitter<unknown>>();
  private readonly facts: Partial<ClientFacts> = {};
  private opening: Promise<Session> | undefined;
  private session: Session | undefined;
  private lookout: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    private readonly dist: string,
    private readonly log: vscode.LogOutputChannel,
    private readonly chat: ChatRelay,
  ) {}

  async call<M extends Method>(method: M, params: Params<M>, options?: CallOptions): Promise<Result<M>> {
    const { backend } = await this.open();
    const started = Date.now();
    try {
      const result = await backend.call(method, params, options);
      this.log.debug(`${method} took ${Date.now() - started} ms`);
      return result;
    } catch (error) {
      this.log.info(`${method} answered ${toErrorBody(error).code} after ${Date.now() - started} ms`);
      throw error;
    }
  }

  on<T extends Topic>(topic: T, listener: (payload: Notifications[T]) => void): vscode.Disposable {
    let emitter = this.topics.get(topic);
    if (!emitter) {
      this.topics.set(topic, (emitter = new vscode.EventEmitter()));
      if (this.session) this.forward(this.session, topic);
    }
    return emitter.event((payload) => listener(payload as Notifications[T]));
  }

  /** Tells this backend, and every later one. It starts none. */
  tell(facts: Partial<ClientFacts>): void {
    Object.assign(this.facts, facts);
    this.session?.backend.call('client/update', facts).catch((error: Error) => this.log.warn(error.message));
  }

  dispose(): void {
    this.disposed = true;
    clearInterval(this.lookout);
    this.session?.close();
  }

  private open(): Promise<Session> {
    this.opening ??= this.connect().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  private async connect(): Promise<Session> {
    clearInterval(this.lookout);
    const { openSession } = await import('./language-client'); // loading it takes longer than all the rest of activation
    const session = await openSession({
      dist: this.dist,
      log: this.log,
      facts: this.facts,
      chat: this.chat,
      onClosed: () => void this.awaitNextBackend(),
    });
    this.session = session;
    for (const topic of this.topics.keys()) this.forward(session, topic);
    this.tell(this.facts); // they may have changed while it connected
    this.connected.fire();
    return session;
  }

  private forward({ backend }: Session, topic: Topic): void {
    backend.on(topic, (payload) => this.topics.get(topic)?.fire(payload));
  }

  /** A backend that crashed leaves its owner record, and is started again. One that was stopped stays so until somebody needs it. */
  private async awaitNextBackend(): Promise<void> {
    this.session = this.opening = undefined;
    const { readOwner } = await import('../../server/protocol/socket');
    if (this.disposed) return;
    this.lookout = setInterval(() => {
      if (readOwner(homeOf())) this.open().catch((error: Error) => this.log.error(error));
    }, LOOK_AGAIN_MS);
  }
}
