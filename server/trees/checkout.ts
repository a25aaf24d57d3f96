import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { findRepository, inRepository, nearestGitFolder, readHead, realPathIfPresent, type Head, type Repository } from '../git/repository';
import { runGit } from '../git/run';
import { OffshootError } from '../protocol/errors';
import { captureNamed } from '../snapshots/capture/named';
import type { RuleSource } from '../snapshots/capture/rules';
import { Folder, type CaptureOptions } from '../snapshots/folder';
import { Objects } from '../snapshots/objects';
import type { Snapshot } from '../snapshots/snapshot';
import { isInside, statIfPresent } from '../system/files';
import { digest } from '../system/hash';
import type { Project } from './project';
import { DEFAULT_IGNORES } from './well-known';

export type Placed = Repository & { prefix: string };

function isHomeOrDrive(folder: string): boolean {
  return dirname(folder) === folder || isInside(folder, realPathIfPresent(homedir()) ?? homedir());
}

/** The repository that a folder belongs to. A stray one around it (in the home folder, or one that ignores it) does not count. */
export async function repositoryOf(folder: string): Promise<Placed | undefined> {
  const repository = existsSync(folder) ? await findRepository(folder) : undefined;
  if (!repository || isHomeOrDrive(repository.top) || !isInside(repository.top, folder)) return undefined;
  const prefix = relative(repository.top, folder).split(sep).join('/');
  if (!prefix) return { ...repository, prefix };
  const { status } = await runGit(['check-ignore', '--quiet', `./${prefix}`], {
    ...inRepository(repository),
    accept: (code) => code <= 128,
  });
  return status === 0 ? undefined : { ...repository, prefix };
}

export function rulesOf(repository: Omit<Repository, 'format'>, prefix = ''): RuleSource {
  return { ...repository, prefix, index: join(repository.gitDir, 'index') };
}

/** The user's own files: a project's folder, or the repository around it. */
export class Checkout {
  readonly folder: Folder;
  repository?: Placed;
  /** Reads the repository's commits. */
  committed?: Objects;
  private gitStamp?: string;
  private objectsStamp?: string;

  constructor(
    readonly project: Project,
    readonly root: string,
  ) {
    this.folder = new Folder({
      root,
      store: project.store,
      watcher: project.surroundings.watcher,
      cacheFile: join(project.dir, `stamps-${digest(root)}`),
      limits: () => project.config.limits,
      rules: () => (this.repository ? rulesOf(this.repository, this.repository.prefix) : this.plainRules(root)),
      nestedRules: (path, hasGit) => (hasGit ? nestedRepository(join(root, path)).then((nested) => nested && rulesOf(nested)) : undefined),
      repository: () => this.repository,
      onActivity: () => project.surroundings.onActivity(root),
    });
  }

  /** Notices `git init`, and a repository that was removed or replaced. */
  async refresh(): Promise<this> {
    const top = existsSync(this.root) ? nearestGitFolder(this.root) : undefined;
    const stats = top ? statIfPresent(join(top, '.git')) : undefined;
    const stamp = `${top} ${stats?.ino} ${stats?.birthtimeMs}`;
    if (stamp !== this.gitStamp) this.repository = await repositoryOf(this.root);
    this.gitStamp = stamp;

    // A gc may have pruned commits that the cache, or the packs that git holds open, still have.
    const { repository } = this;
    const objectsStamp = `${stamp} ${repository && statIfPresent(join(repository.commonDir, 'objects/pack'))?.mtimeMs}`;
    if (objectsStamp === this.objectsStamp) return this;
    void this.committed?.rest();
    this.committed = repository && new Objects({ cwd: repository.commonDir, env: { GIT_DIR: repository.commonDir } }, repository.format);
    this.objectsStamp = objectsStamp;
    return this;
  }

  /** Why the folder is never taken whole, if that is so. */
  get whyTooLarge(): string | undefined {
    if (isHomeOrDrive(this.root)) return `${this.root} is a home folder or a drive's root`;
    return isInside(this.root, this.project.surroundings.home.path) ? `${this.root} holds Offshoot's own data (OFFSHOOT_HOME)` : undefined;
  }

  assertPresent(): void {
    if (existsSync(this.root)) return;
    throw new OffshootError(
      'PROJECT_MISSING',
      `The project ${this.root} is no longer there. If it was moved, repair the thread and name the new place.`,
    );
  }

  capture(named: string[] | undefined, options?: CaptureOptions): Promise<Snapshot> {
    this.assertPresent();
    return named ? captureNamed(this.project.store, this.root, named, this.project.config.limits) : this.folder.capture(options);
  }

  async head(): Promise<Head> {
    return this.repository ? readHead(this.repository) : { branch: null, commit: null };
  }

  /** The rules for a folder that is in no repository. The store stands in as git's own folder. */
  plainRules(top: string): RuleSource {
    const { path } = this.project.store;
    const rules = { top, prefix: '', gitDir: path, commonDir: path };
    if (statIfPresent(join(top, '.gitignore'))) return rules;
    const excludesFile = join(path, `default-ignores-${digest(DEFAULT_IGNORES.join())}`);
    if (!statIfPresent(excludesFile)?.size) writeFileSync(excludesFile, DEFAULT_IGNORES.join('\n'));
    return { ...rules, excludesFile };
  }
}

/** The repository whose top level is this very folder. */
export async function nestedRepository(folder: string): Promise<Repository | undefined> {
  const repository = folder.isWellFormed() ? await findRepository(folder) : undefined;
  return repository?.top === realPathIfPresent(folder) ? repository : undefined;
}
