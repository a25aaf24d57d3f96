import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { requireGit } from '../git/version';
import type { Projects } from '../projects/projects';
import type { Config } from '../protocol/projects';
import { Store } from '../snapshots/store';
import type { Watcher } from '../snapshots/watch/watcher';
import type { Background } from '../system/background';
import { ifPresent, readTextIfPresent, writeWhole } from '../system/files';
import { Gate } from '../system/gate';
import type { Home } from '../system/home';
import { Checkout, repositoryOf } from './checkout';

/** What every project shares. */
export interface Surroundings {
  home: Home;
  settings: Projects;
  watcher: Watcher;
  background: Background;
  /** Files changed in a watched checkout or tree. */
  onActivity(root: string): void;
  onStoreGrowth(project: string): void;
}

const PATH_FILE = 'path';

/** A project whose store is open. */
export class Project {
  /** Whatever holds snapshot ids that no log names yet shares this; compaction has it alone. */
  readonly gate = new Gate();
  readonly checkouts = new Map<string, Checkout>();

  constructor(
    readonly surroundings: Surroundings,
    readonly path: string,
    readonly dir: string,
    readonly store: Store,
  ) {}

  get config(): Config {
    return this.surroundings.settings.resolve(this.path).config;
  }

  checkout(root = this.path): Promise<Checkout> {
    const checkout = this.checkouts.get(root) ?? new Checkout(this, root);
    this.checkouts.set(root, checkout);
    return checkout.refresh();
  }

  /** Ends its watches and helper processes. They start again when needed. */
  async rest(): Promise<void> {
    for (const { folder, committed } of this.checkouts.values()) {
      await folder.saveCache();
      await folder.release();
      await committed?.rest();
    }
    await this.store.sync();
    await this.store.rest();
  }
}

export class ProjectRegistry {
  private readonly opened = new Map<string, Promise<Project>>();

  constructor(private readonly surroundings: Surroundings) {}

  /** `path` is a real path. */
  open(path: string): Promise<Project> {
    const project = this.opened.get(path) ?? this.load(path);
    this.opened.set(path, project);
    project.catch(() => this.opened.delete(path));
    return project;
  }

  /** The projects that have a store. */
  stored(): string[] {
    const { projects } = this.surroundings.home;
    return (ifPresent(() => readdirSync(projects)) ?? [])
      .flatMap((name) => readTextIfPresent(join(projects, name, PATH_FILE)) ?? [])
      .sort();
  }

  async close(path: string): Promise<void> {
    const project = await this.opened.get(path);
    this.opened.delete(path);
    await project?.rest();
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([...this.opened.keys()].map((path) => this.close(path)));
  }

  private async load(path: string): Promise<Project> {
    const dir = this.surroundings.home.project(path);
    const isNew = readTextIfPresent(join(dir, PATH_FILE)) === undefined;
    const [, repository] = await Promise.all([requireGit(), isNew ? repositoryOf(path) : undefined]);
    const store = await Store.open(join(dir, 'store'), repository?.format ?? 'sha1', () => this.surroundings.onStoreGrowth(path));
    if (isNew) await writeWhole(join(dir, PATH_FILE), path);
    return new Project(this.surroundings, path, dir, store);
  }
}
