import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Repository } from '../git/repository';
import { OffshootError } from '../protocol/errors';
import type { Limits } from '../protocol/projects';
import { ifPresent } from '../system/files';
import { log } from '../system/log';
import { releaseMemorySoon } from '../system/memory';
import { childPath, coveringPath } from '../system/paths';
import { Queue } from '../system/queue';
import { apply, type Apply } from './apply/apply';
import { ensureSettled } from './apply/settle';
import { assemble, hashInto } from './capture/assemble';
import { loadState, saveState } from './capture/cache';
import { UntrackedBudget } from './capture/limits';
import { reuseIndex, WORTH_REUSING } from './capture/reuse-index';
import { Rules, type RuleSource } from './capture/rules';
import { scan } from './capture/scan';
import { allFolders, Suspects, type FolderState } from './capture/state';
import { Survey, UNLISTED, type Visit } from './capture/survey';
import { diff } from './diff';
import type { Effort } from './disk/pool';
import type { Snapshot } from './snapshot';
import type { Store } from './store';
import { whyNotWatchable, type Watch, type Watcher } from './watch/watcher';

export interface FolderOptions {
  root: string;
  store: Store;
  /** Without one, every capture scans. */
  watcher?: Watcher;
  /** Where its stamps are kept between backends. */
  cacheFile: string;
  limits(): Limits;
  rules(): RuleSource;
  /** The rules of the repository that starts at this folder, if one does. It is asked often, so it answers "no" at once. */
  nestedRules(path: string, hasGit: boolean): Promise<RuleSource | undefined> | undefined;
  /** The repository whose index may already know the files' ids. */
  repository?(): (Repository & { prefix: string }) | undefined;
  /** Called when files change, for as long as the folder is watched. */
  onActivity?(): void;
}

export interface CaptureOptions extends Effort {
  /** Stat every file rather than trust the watcher. */
  scan?: boolean;
  /** A snapshot whose paths count as tracked, whatever the ignore rules say. */
  pin?: string;
}

const MANY_FOLDERS = 500;
const FIRST_SAVE_MS = 2000;
const RESAVE_MS = 300_000;

/** A folder on disk whose snapshot is kept up to date at the cost of what changed. */
export class Folder {
  /** What the last capture saw. */
  state?: FolderState;
  /** Some ids came from git's index, and the files have not been hashed to confirm them. */
  hasUnconfirmedIds = false;
  private readonly queue = new Queue();
  private readonly saves = new Queue();
  private saveTimer?: NodeJS.Timeout;
  private readonly scopes = new Map<string, Rules>();
  private suspects = new Suspects();
  private watch?: Watch;
  private watchFailed = false;
  private saved?: FolderState;
  private pin?: string;
  private identity?: string;

  constructor(private readonly options: FolderOptions) {}

  get root(): string {
    return this.options.root;
  }

  get isWatched(): boolean {
    return this.watch !== undefined;
  }

  capture(options: CaptureOptions = {}): Promise<Snapshot> {
    return this.queue.run(async () => {
      await ensureSettled(this.root);
      await this.gatherSuspects(options);
      if (!this.suspects.isEmpty) await this.update(options);
      const { empty } = this.options.store;
      return { id: this.state?.files ?? empty, omitted: this.state?.omitted ?? empty };
    });
  }

  /** Starts from what its maker knows of it, for a folder that was just written and that nothing else has touched. */
  assume(state: FolderState): Promise<void> {
    return this.queue.run(async () => {
      this.state = state;
      this.pin = state.files ?? this.options.store.empty;
      await this.lookAtRoot();
      const paths = [...new Map(allFolders(state)).keys()];
      const nested = paths.slice(1).flatMap((path) => this.nestedRules(path, false, true) ?? []);
      await Promise.all([this.watch?.add(paths), this.refreshRules(), ...nested]);
      this.suspects = new Suspects();
      this.saveSoon();
    });
  }

  /** No capture sees it half done. */
  apply(request: Omit<Apply, 'store' | 'root'>): Promise<void> {
    return this.queue.run(() => apply({ ...request, store: this.options.store, root: this.root }));
  }

  /** Asks for `onActivity` to be called again, without the cost of a capture. */
  listen(): Promise<void> {
    return this.queue.run(() => this.drainWatch());
  }

  /** Makes the next capture hash these files whatever their stamps say. */
  suspect(paths: string[]): Promise<void> {
    return this.queue.run(() => paths.forEach((path) => (this.suspects.at(path).changed = true)));
  }

  isLeftOutBySparseCheckout(path: string): boolean {
    return this.scopes.get('')?.tracked.isSkipWorktree(path) ?? false;
  }

  /** The listings that it still refers to. */
  get roots(): (string | undefined)[] {
    return [this.state?.files, this.state?.omitted, this.pin];
  }

  async saveCache(): Promise<void> {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const { state } = this;
    if (!state || state === this.saved) return;
    await this.saves
      .run(async () => {
        await this.options.store.sync();
        if (!this.state || !existsSync(dirname(this.options.cacheFile))) return;
        this.saved = state;
        await saveState(this.options.cacheFile, state);
      })
      .catch((error: unknown) => log(`Could not save the stamps of ${this.root}`, error));
  }

  /** Gives back its watches and memory. The next capture starts from the cache file. */
  release(): Promise<void> {
    return this.queue.run(async () => {
      void this.watch?.close();
      for (const path of this.scopes.keys()) this.dropScope(path);
      this.watch = this.state = this.saved = this.identity = this.pin = undefined;
      this.watchFailed = false;
      await this.saves.run(() => clearTimeout(this.saveTimer));
      this.saveTimer = undefined;
    });
  }

  private async lookAtRoot(): Promise<void> {
    const { root, watcher, cacheFile } = this.options;
    const stats = ifPresent(() => statSync(root));
    if (!stats?.isDirectory()) throw new OffshootError('PROJECT_MISSING', `The folder ${root} does not exist.`);
    // No event comes when a folder above it is moved, or when a limit changes.
    const { untrackedFileBytes, copyFiles, copyBytes } = this.options.limits();
    const identity = [stats.dev, stats.ino, untrackedFileBytes, copyFiles, copyBytes].join();
    if (identity !== this.identity) this.suspects.newRules = true;
    this.identity = identity;
    this.state ??= this.saved = await loadState(cacheFile);
    if (!this.watch && !this.watchFailed && !whyNotWatchable(root)) this.watch = watcher?.watch(root, () => this.options.onActivity?.());
  }

  private async gatherSuspects(options: CaptureOptions): Promise<void> {
    const { root, store } = this.options;
    await this.lookAtRoot();
    await this.drainWatch();
    await this.refreshRules();
    if (options.pin && options.pin !== this.pin) {
      const moved = this.suspects.newRules ? [] : await diff(store, this.pin ?? store.empty, options.pin);
      for (const { path, from, to } of moved) if (!from || !to) this.suspects.trackingChanged(path);
      this.pin = options.pin;
    }
    const relistsAll = this.suspects.changed || this.suspects.newRules;
    if (this.state && !relistsAll && (options.scan || !this.watch)) await scan(root, this.state, this.suspects, options);
  }

  private async drainWatch(): Promise<void> {
    const report = await this.watch?.drain();
    if (!report) return;
    for (const path of report.paths) this.suspects.at(path).changed = true;
    this.suspects.changed ||= report.doubt;
    if (!report.failure) return;
    log(`${this.root} cannot be watched, so it will be scanned: ${report.failure}`);
    await this.watch?.close();
    this.watch = undefined;
    this.watchFailed = true;
  }

  private async refreshRules(): Promise<void> {
    const source = this.options.rules();
    if (!this.scopes.has('')) this.scopes.set('', new Rules(source));
    for (const [folder, rules] of this.scopes) {
      if (folder && !rules.exists) {
        this.dropScope(folder);
        this.suspects.at(folder).newRules = true;
        continue;
      }
      const { newRules, trackingChanged } = await rules.refresh(folder ? undefined : source);
      if (newRules) this.suspects.at(folder).newRules = true;
      for (const path of trackingChanged) this.suspects.trackingChanged(childPath(folder, path));
    }
  }

  private nestedRules(path: string, hasGit: boolean, afresh: boolean): Promise<Rules | undefined> | undefined {
    const known = this.scopes.get(path);
    if (!afresh) return known && Promise.resolve(known);
    this.dropScope(path);
    return this.options.nestedRules(path, hasGit)?.then(async (source) => {
      if (!source) return undefined;
      const rules = new Rules(source);
      await rules.refresh();
      this.scopes.set(path, rules);
      return rules;
    });
  }

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => void this.saveCache(), this.saved ? RESAVE_MS : FIRST_SAVE_MS).unref();
  }

  private dropScope(path: string): void {
    this.scopes.get(path)?.rest();
    this.scopes.delete(path);
  }

  private async update(options: CaptureOptions): Promise<void> {
    const { root, store } = this.options;
    const { suspects, watch } = this;
    const survey = new Survey({
      root,
      store,
      watch,
      budget: new UntrackedBudget(root, this.options.limits()),
      effort: options,
      nestedRules: (path, hasGit, afresh) => this.nestedRules(path, hasGit, afresh),
    });
    const scope = { path: '', rules: this.scopes.get('') as Rules };
    const top: Visit = {
      path: '',
      old: this.state,
      suspects,
      scope,
      pin: this.pin,
      deep: suspects.changed,
      newRules: false,
      stamps: UNLISTED,
      verdicts: new Map(),
    };
    await survey.run(top);

    let { unhashed } = survey;
    const repository = unhashed.length >= WORTH_REUSING ? this.options.repository?.() : undefined;
    if (unhashed.length >= WORTH_REUSING) options.progress?.(`Reading ${unhashed.length} files`);
    if (repository) unhashed = await reuseIndex(store, repository, repository.prefix, unhashed);
    this.hasUnconfirmedIds ||= unhashed.length < survey.unhashed.length;
    const unread = await hashInto(store, root, unhashed, options);
    const { state, gone } = await assemble(store, survey.visits);

    this.state = state;
    this.suspects = new Suspects();
    this.saveSoon();
    if (survey.visits.length > MANY_FOLDERS) releaseMemorySoon();
    for (const path of unread) this.suspects.at(path).changed = true;
    if (gone.length === 0) return;
    const tops = new Set(gone);
    for (const path of this.scopes.keys()) if (coveringPath(tops, path)) this.dropScope(path);
    await watch?.retire(gone);
  }
}
