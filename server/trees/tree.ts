import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Repository } from '../git/repository';
import { Rules, type RuleSource } from '../snapshots/capture/rules';
import { Folder } from '../snapshots/folder';
import { statIfPresent } from '../system/files';
import type { Home } from '../system/home';
import { childPath, onDisk } from '../system/paths';
import { nestedRepository, rulesOf, type Checkout } from './checkout';

/** What is stored of a tree. It lies at `trees/<id>/<name>/<prefix>`. */
export interface TreeLayout {
  name: string;
  /** For the copy of a repository's sub-folder. The ignore files of the folders above are copied too. */
  prefix: string;
  /** For a worktree: the git folder that it shares with the checkout. */
  commonDir: string | null;
}

export function branchOf(id: string): string {
  return `offshoot/${id}`;
}

/** Where a tree's parts are. */
export class TreePlace {
  readonly container: string;
  readonly top: string;
  readonly root: string;
  /** For a worktree. */
  readonly git?: Omit<Repository, 'format'>;

  constructor(
    home: Home,
    readonly id: string,
    readonly layout: TreeLayout,
  ) {
    const { name, prefix, commonDir } = layout;
    this.container = join(home.trees, id);
    this.top = join(this.container, name);
    this.root = join(this.top, prefix);
    if (commonDir) this.git = { top: this.root, commonDir, gitDir: join(commonDir, 'worktrees', `offshoot-${id}`) };
  }

  /** The index of a worktree that git does not know yet. */
  get waitingIndex(): string {
    return join(this.container, '.index');
  }

  get stampsFile(): string {
    return join(this.container, '.stamps');
  }

  get problem(): string | undefined {
    const { root, git } = this;
    try {
      if (!statIfPresent(root)?.isDirectory()) return `Its tree ${root} is gone.`;
      const isLinked = !git || (statIfPresent(join(root, '.git'))?.isFile() && existsSync(join(git.gitDir, 'HEAD')));
      return isLinked ? undefined : `Its tree ${root} has lost its link to the repository.`;
    } catch (error) {
      return `Its tree ${root} cannot be read (${(error as NodeJS.ErrnoException).code}).`;
    }
  }
}

export function layoutFor(checkout: Checkout, asWorktree: boolean): TreeLayout {
  const { repository, root } = checkout;
  const name = basename(repository?.top ?? root).replace(/^\.+|:/g, '') || 'files';
  return { name, prefix: repository?.prefix ?? '', commonDir: asWorktree && repository ? repository.commonDir : null };
}

/** A tree's files, under the same ignore rules as its checkout's. */
export class Tree {
  readonly folder: Folder;

  constructor(
    readonly checkout: Checkout,
    readonly place: TreePlace,
  ) {
    const { project } = checkout;
    this.folder = new Folder({
      root: place.root,
      store: project.store,
      watcher: project.surroundings.watcher,
      cacheFile: place.stampsFile,
      limits: () => project.config.limits,
      rules: () => this.rules(),
      nestedRules: (path, hasGit) =>
        hasGit || statIfPresent(onDisk(checkout.root, childPath(path, '.git'))) ? this.nestedRules(path, hasGit) : undefined,
      onActivity: () => project.surroundings.onActivity(place.root),
    });
  }

  /** Asks git about one path, without the cost of a capture. */
  async ignores(path: string): Promise<boolean> {
    const rules = new Rules(this.rules());
    const [isIgnored = false] = await rules.ignored([path]).finally(() => rules.rest());
    return isIgnored;
  }

  private rules(): RuleSource {
    const { git, top, layout, waitingIndex } = this.place;
    if (git && existsSync(join(git.gitDir, 'HEAD'))) return rulesOf(git);
    const commonDir = this.checkout.repository?.commonDir;
    if (!commonDir) return { ...this.checkout.plainRules(top), prefix: layout.prefix };
    return { top, prefix: layout.prefix, gitDir: commonDir, commonDir, index: git && waitingIndex };
  }

  /** A repository nested in the checkout has no `.git` here, but its rules still hold. */
  private async nestedRules(path: string, hasGit: boolean): Promise<RuleSource | undefined> {
    const top = join(this.place.root, path);
    const nested = await nestedRepository(hasGit ? top : join(this.checkout.root, path));
    return nested && (hasGit ? rulesOf(nested) : { ...nested, top, prefix: '' });
  }
}
