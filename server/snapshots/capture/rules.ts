import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { IgnoreCheck } from '../../git/ignore';
import { inRepository, type Repository } from '../../git/repository';
import { gitQuery, type GitOptions } from '../../git/run';
import { TrackedPaths } from '../../git/tracked';
import { readTextIfPresent, statIfPresent } from '../../system/files';
import { ancestorsOf, childPath } from '../../system/paths';

/** Where the ignore rules and tracked paths of a folder come from. */
export interface RuleSource extends Omit<Repository, 'format'> {
  /** The folder's path below `top`. */
  prefix: string;
  /** The index that says what is tracked. */
  index?: string;
  /** In place of the user's global ignore file. */
  excludesFile?: string;
}

function stampOf(file: string | undefined): string {
  const stats = file ? statIfPresent(file) : undefined;
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';
}

const XDG_GIT = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');
const GLOBAL_CONFIGS = process.env.GIT_CONFIG_GLOBAL
  ? [process.env.GIT_CONFIG_GLOBAL]
  : [join(homedir(), '.gitconfig'), join(XDG_GIT, 'config')];

/** The rules of one repository, or of a plain folder. Paths are relative to the folder that it rules. */
export class Rules {
  tracked = TrackedPaths.none;
  private indexStamp = '';
  private configStamp?: string;
  private globalExcludes = '';
  private outerRules?: string;
  private check?: IgnoreCheck;

  constructor(private source: RuleSource) {}

  get exists(): boolean {
    return existsSync(this.source.top) && existsSync(join(this.source.gitDir, 'HEAD'));
  }

  /** Looks for changes that no event in the folder would show. */
  async refresh(source = this.source): Promise<{ newRules: boolean; trackingChanged: string[] }> {
    if (source.gitDir !== this.source.gitDir) this.rest();
    this.source = source;
    const indexStamp = stampOf(source.index);
    const configStamp = [join(source.commonDir, 'config'), ...GLOBAL_CONFIGS].map(stampOf).join();
    const [tracked, globalExcludes] = await Promise.all([
      indexStamp === this.indexStamp ? this.tracked : indexStamp ? TrackedPaths.read(this.git) : TrackedPaths.none,
      configStamp === this.configStamp ? this.globalExcludes : this.findGlobalExcludes(),
    ]);
    const above = source.prefix ? ['', ...ancestorsOf(source.prefix)].map((folder) => join(source.top, folder, '.gitignore')) : [];
    const ruleFiles = [source.excludesFile ?? globalExcludes, join(source.commonDir, 'info/exclude'), ...above];
    const outerRules = [source.commonDir, ...ruleFiles.map(readTextIfPresent)].join('\0');

    const changes = {
      newRules: outerRules !== this.outerRules,
      trackingChanged: this.outerRules === undefined ? [] : tracked.differences(this.tracked),
    };
    Object.assign(this, { tracked, globalExcludes, indexStamp, configStamp, outerRules });
    if (changes.newRules) this.rest();
    return changes;
  }

  ignored(paths: string[]): Promise<boolean[]> {
    const { top, prefix, excludesFile } = this.source;
    this.check ??= new IgnoreCheck({ ...this.git, cwd: top }, excludesFile);
    return this.check.ignored(paths.map((path) => childPath(prefix, path)));
  }

  /** Ends the git process, which has the rules cached. */
  rest(): void {
    this.check?.stop();
    this.check = undefined;
  }

  private get git(): GitOptions {
    const { top, prefix, index } = this.source;
    return { ...inRepository(this.source, index ? { GIT_INDEX_FILE: index } : {}), cwd: join(top, prefix) };
  }

  private async findGlobalExcludes(): Promise<string> {
    const configured = await gitQuery(['config', '--path', '--get', 'core.excludesFile'], this.git);
    return configured ? resolve(this.source.top, configured) : join(XDG_GIT, 'ignore');
  }
}
