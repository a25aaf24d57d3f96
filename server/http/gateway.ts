import { connect, type Connection } from '../client/connect';
import type { Target } from '../client/home';
import type { ClientFacts, Method, Params, Result } from '../protocol/requests';

/** The API's way to the backend, which may stop and start again while it serves. */
export class Gateway {
  private shared: Promise<Connection> | undefined;

  constructor(private readonly target: Target) {}

  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    if (!this.shared) {
      const forget = (): void => (this.shared = undefined);
      this.shared = this.open();
      this.shared.then(({ closed }) => closed).then(forget, forget);
    }
    return (await this.shared).call(method, params);
  }

  /** A connection for one request alone. */
  open(facts?: Partial<ClientFacts>): Promise<Connection> {
    return connect(this.target, facts);
  }

  async close(): Promise<void> {
    (await this.shared?.catch(() => undefined))?.close();
  }
}
