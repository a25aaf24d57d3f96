import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { connect, type Connection } from '../client/connect';
import type { Target } from '../client/home';
import { OffshootError } from '../protocol/errors';
import type { Method, Params, Result } from '../protocol/requests';
import { safe, safeJson } from './safe-text';
import { clearProgress, isInteractive, note, print, readAnswer, showProgress } from './terminal';
import { render, type Lines } from './views/format';

export interface GlobalOptions {
  C?: string;
  json?: boolean;
  yes?: boolean;
}

/** A refusal that exits with status 2. */
export class UsageError extends OffshootError {}

/** What every command works with: the backend, the project and the output. */
export class Cli {
  readonly target: Target = { dist: __dirname };
  private readonly interruption = new AbortController();
  /** Aborted by the first Ctrl-C. */
  readonly interrupted = this.interruption.signal;
  private connecting: Promise<Connection> | undefined;

  constructor(private readonly options: () => GlobalOptions) {}

  get json(): boolean {
    return Boolean(this.options().json);
  }

  /** `-C`, or the current folder. */
  get folder(): string {
    return resolve(this.options().C ?? '.');
  }

  connection(): Promise<Connection> {
    return (this.connecting ??= connect(this.target, { answers: isInteractive() ? 'own' : 'none' }).then((connection) => {
      process.once('SIGINT', this.interrupt);
      return connection;
    }));
  }

  /** After this, another Ctrl-C ends the process as usual. */
  readonly interrupt = (): void => {
    process.off('SIGINT', this.interrupt);
    note('Stopping. Press Ctrl-C again to leave without waiting.');
    this.interruption.abort();
  };

  /** A request that shows its progress, and that Ctrl-C cancels. */
  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    const backend = await this.connection();
    return backend
      .call(method, params, { signal: this.interrupted, onProgress: process.stderr.isTTY ? showProgress : undefined })
      .finally(clearProgress);
  }

  /** Prints the result as JSON, or through its view. */
  show<T>(result: T, view: (result: T) => Lines): void {
    print(this.json ? safeJson(result) : render(view(safe(result))));
  }

  /** Sends a request and shows its result. */
  async report<M extends Method>(method: M, params: Params<M>, view: (result: Result<M>) => Lines): Promise<Result<M>> {
    const result = await this.call(method, params);
    this.show(result, view);
    return result;
  }

  /** The command exits with status 1 unless `succeeded`, though it printed a result. */
  judge(succeeded: boolean): void {
    if (!succeeded) process.exitCode = 1;
  }

  /** Unless `-y` was given, shows a preview and asks. It returns the preview, so that the request can name what was seen. */
  async confirm<T>(question: string, preview: () => Promise<T>, view: (preview: T) => Lines): Promise<T | undefined> {
    if (this.options().yes) return undefined;
    const unasked = new OffshootError('CONFIRMATION_NEEDED', `${question} There is no terminal to ask in, so add -y to go ahead.`);
    if (!isInteractive() && this.json) throw unasked;
    const seen = await preview();
    note(render(view(safe(seen))));
    if (!isInteractive()) throw unasked;
    if (!/^y(es)?$/i.test((await readAnswer(`${question} [y/N] `)) ?? '')) throw new OffshootError('CANCELLED', 'Nothing was changed.');
    return seen;
  }

  /** An explicit `-C` is the project exactly. Otherwise it is the one around the current folder. */
  async project(): Promise<string> {
    return (await this.call('project/resolve', { path: this.folder, search: this.options().C === undefined })).path;
  }

  /** Makes `./a` and `../a` absolute. Any other relative path is the project's, as Offshoot prints them. */
  locate(paths: string[] | undefined): string[] | undefined {
    return paths?.map((path) => (/^\.{1,2}([\\/]|$)/.test(path) ? resolve(realpathSync.native(this.options().C ?? '.'), path) : path));
  }

  async close(): Promise<void> {
    process.off('SIGINT', this.interrupt);
    (await this.connecting?.catch(() => undefined))?.close();
  }
}
