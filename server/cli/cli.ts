import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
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

/** A path that is not written as Offshoot prints it, but from the current folder or the root. */
const LOCATED = /^\.{1,2}([\\/]|$)/;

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
    if (!isInteractive())
      throw new OffshootError('CONFIRMATION_NEEDED', `There is no terminal to ask "${question}" in. Add -y to go ahead.`);
    const seen = await preview();
    note(render(view(safe(seen))));
    if (!/^y(es)?$/i.test((await readAnswer(`${question} [y/N] `)) ?? '')) throw new OffshootError('CANCELLED', 'Nothing was changed.');
    return seen;
  }

  /** An explicit `-C` is the project exactly. Otherwise it is the one around the current folder. */
  async project(): Promise<string> {
    const { C } = this.options();
    return (await this.call('project/resolve', { path: resolve(C ?? '.'), search: C === undefined })).path;
  }

  /** Makes `./a`, `../a` and absolute paths relative to the first of `roots` that holds them. */
  async rooted(paths: string[] | undefined, roots: () => Promise<string[]>): Promise<string[] | undefined> {
    const isLocated = (path: string): boolean => isAbsolute(path) || LOCATED.test(path);
    const folders = paths?.some(isLocated) ? await roots() : [];
    return paths?.map((path) => {
      if (!isLocated(path)) return path.replaceAll(sep, '/');
      const whole = this.locate(path);
      const route = folders.map((folder) => relative(folder, whole)).find((each) => each.split(sep)[0] !== '..' && !isAbsolute(each));
      if (route === undefined) throw new OffshootError('UNSAFE_PATH', `${whole} is outside the project. Name a file inside it.`);
      return route.replaceAll(sep, '/') || '.';
    });
  }

  /** Paths as a thread's snapshots and changeset name them. */
  filesOf(thread: string, paths: string[] | undefined): Promise<string[] | undefined> {
    return this.rooted(paths, async () => {
      const { tree, checkout } = await this.call('thread/summary', { thread });
      return [tree.path, checkout];
    });
  }

  /** An absolute path for `./a` and `../a`; any other as it is. */
  locate(path: string): string {
    return LOCATED.test(path) ? resolve(realpathSync.native(this.options().C ?? '.'), path) : path;
  }

  async close(): Promise<void> {
    process.off('SIGINT', this.interrupt);
    (await this.connecting?.catch(() => undefined))?.close();
  }
}
