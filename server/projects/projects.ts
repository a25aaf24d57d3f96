import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRefusal, OffshootError, toErrorBody, type ErrorBody } from '../protocol/errors';
import { DEFAULT_LIMITS, type Config, type ProjectFile, type ProjectSettings, type Trust } from '../protocol/projects';
import { ifPresent } from '../system/files';
import { digest } from '../system/hash';
import type { Home } from '../system/home';
import { Queue } from '../system/queue';
import { approvalsFile, NOTHING_APPROVED, readApprovals, writeApprovals, type Approvals } from './approvals';
import {
  INCLUDE_FILE,
  keepLocalFileOutOfGit,
  LOCAL_FILE,
  parseProjectFile,
  readConfigFile,
  refuseLinks,
  SHARED_FILE,
  stampOf,
  writeConfigFile,
} from './config-files';
import { parsePatterns, parseSettings, type Settings } from './config-text';
import { declarations } from './declares';
import { DEFAULT_LAYER, forProject, hashOf, merge, valuesOf, type Layer } from './layers';
import { propose } from './proposal';
import { editChecked, refuseToReplaceUnapproved } from './save';

export interface ResolvedConfig {
  config: Config;
  hash: string;
  /** The files that it was read from, weakest first. */
  sources: string[];
}

/** Decides whether a file that cannot be used stops the caller, or is noted and replaced by `otherwise`. */
type Attempt = <T>(read: () => T, otherwise: T) => T;

const strictly: Attempt = (read) => read();

function noting(problems: ErrorBody[]): Attempt {
  return (read, otherwise) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof OffshootError)) throw error;
      if (!problems.some(({ message }) => message === error.message)) problems.push(toErrorBody(error));
      return otherwise;
    }
  };
}

/** Config layers and trust. A project's files count only in the version that the user approved or saved. */
export class Projects {
  private readonly resolved = new Map<string, ResolvedConfig & { stamp: string }>();
  /** One for all projects, since they share the user's file. */
  private readonly writes = new Queue();

  constructor(
    private readonly home: Home,
    private readonly onChange: (project: string) => void,
  ) {}

  resolve(project: string): ResolvedConfig {
    const stamp = `${stampOf(this.home.config)}, ${stampOf(approvalsFile(this.home, project))}`;
    const known = this.resolved.get(project);
    if (known?.stamp === stamp) return known;
    const { layers, included } = this.inForce(project, strictly);
    const config = merge(layers, included);
    const sources = [...layers.flatMap(({ file }) => file ?? []), ...(included.length > 0 ? [join(project, INCLUDE_FILE)] : [])];
    const resolved = { config, hash: hashOf(config), sources, stamp };
    this.resolved.set(project, resolved);
    return resolved;
  }

  trustOf(project: string): Trust {
    return this.inspect(project, noting([]));
  }

  settings(project: string): ProjectSettings {
    const problems: ErrorBody[] = [];
    const { layers, included } = this.inForce(project, noting(problems));
    const trust = this.inspect(project, noting(problems));
    const values = valuesOf(layers);
    if (included.length > 0) values.push({ key: INCLUDE_FILE, value: included, layer: 'shared', file: join(project, INCLUDE_FILE) });
    const configured = values.some(({ key, layer }) => layer !== 'default' && (key === 'threads.setup' || key === 'threads.copy'));
    const undecided = trust.files.some(({ state }) => state !== 'approved');
    const files = { local: join(project, LOCAL_FILE), shared: join(project, SHARED_FILE), user: this.home.config };
    return { project, values, files, trust, problems, proposal: configured || undecided ? null : propose(project) };
  }

  async save(project: string, layer: 'local' | 'shared' | 'user', values: Record<string, unknown>): Promise<ProjectSettings> {
    const path = layer === 'local' ? LOCAL_FILE : SHARED_FILE;
    const own = layer === 'user' || !this.pathsOf(project).includes(path);
    await this.change(project, () => (own ? this.saveUserFile(values) : this.saveProjectFile(project, path, values)));
    return this.settings(project);
  }

  /** Trusts the project, and approves its files as they are now, or only `file`. */
  async trust(project: string, { expect, file }: { expect?: string; file?: string }): Promise<Trust> {
    await this.change(project, async () => {
      const problems: ErrorBody[] = [];
      const { files: all, token } = this.inspect(project, noting(problems));
      if (expect !== undefined && expect !== token) {
        throw new OffshootError('STALE', "The project's settings changed after you saw them, so nothing was approved. Review them again.");
      }
      const chosen = all.filter(({ path }) => file === undefined || path === file);
      if (file !== undefined && chosen.length === 0) {
        throw new OffshootError('NOT_FOUND', `${project} has no settings file ${file}. Name one of: ${this.pathsOf(project).join(', ')}.`);
      }
      const problem = problems.find((found) => chosen.some(({ path }) => join(project, path) === found.file));
      if (problem) throw OffshootError.from(problem);
      const texts = all.map((entry) => [entry.path, chosen.includes(entry) ? entry.text : entry.approvedText]);
      await this.replaceApprovals(project, { trusted: true, files: Object.fromEntries(texts.filter(([, text]) => text !== null)) });
    });
    return this.trustOf(project);
  }

  async revoke(project: string): Promise<Trust> {
    await this.change(project, () => this.replaceApprovals(project, NOTHING_APPROVED));
    return this.trustOf(project);
  }

  private async change(project: string, write: () => Promise<void>): Promise<void> {
    await this.writes.run(write);
    this.onChange(project);
  }

  /** When the project is the folder that holds OFFSHOOT_HOME, its `.offshoot/config.json` is the user's own file. */
  private pathsOf(project: string): string[] {
    const holdsHome = ifPresent(() => realpathSync.native(this.home.path)) === join(project, dirname(SHARED_FILE));
    return [...(holdsHome ? [] : [SHARED_FILE]), LOCAL_FILE, INCLUDE_FILE];
  }

  private readUserFile(): string | undefined {
    return readConfigFile(this.home.config, DEFAULT_LIMITS.inputBytes);
  }

  private userSettings(): Settings | undefined {
    const text = this.readUserFile();
    return text === undefined ? undefined : parseSettings(text, this.home.config, 'user');
  }

  private maxFileBytes(): number {
    return noting([])(() => this.userSettings(), undefined)?.limits?.inputBytes ?? DEFAULT_LIMITS.inputBytes;
  }

  private inForce(project: string, attempt: Attempt): { layers: Layer[]; included: string[] } {
    const layers = [DEFAULT_LAYER];
    const user = attempt(() => this.userSettings(), undefined);
    if (user) layers.push({ layer: 'user', file: this.home.config, settings: forProject(user, project) });
    const { files } = attempt(() => readApprovals(approvalsFile(this.home, project)), NOTHING_APPROVED);
    for (const [layer, path] of [
      ['shared', SHARED_FILE],
      ['local', LOCAL_FILE],
    ] as const) {
      const text = files[path];
      if (text === undefined) continue;
      layers.push({ layer, file: join(project, path), settings: attempt(() => parseProjectFile(project, path, text), {}) });
    }
    return { layers, included: parsePatterns(files[INCLUDE_FILE] ?? '') };
  }

  /** The project's files as they are now, against their approved versions. */
  private inspect(project: string, attempt: Attempt): Trust {
    const approvals = attempt(() => readApprovals(approvalsFile(this.home, project)), NOTHING_APPROVED);
    const maxBytes = this.maxFileBytes();
    const files = this.pathsOf(project).flatMap((path): ProjectFile[] => {
      const approvedText = approvals.files[path] ?? null;
      // Undefined for a file that is not there, null for one that cannot be read.
      const text = attempt<string | null | undefined>(() => readConfigFile(join(project, path), maxBytes), null);
      if (text === undefined) return approvedText === null ? [] : [{ path, state: 'removed', approvedText, text: null, declares: [] }];
      const state = approvedText === null ? 'new' : approvedText === text ? 'approved' : 'changed';
      const declares = text === null ? [] : attempt(() => declarations(parseProjectFile(project, path, text)), []);
      return [{ path, state, approvedText, text, declares }];
    });
    return { trusted: approvals.trusted, files, token: digest(JSON.stringify(files.map(({ path, text }) => [path, text]))) };
  }

  /** A damaged record may be replaced; one from a newer Offshoot may not. */
  private async replaceApprovals(project: string, approvals: Approvals): Promise<void> {
    const file = approvalsFile(this.home, project);
    try {
      readApprovals(file);
    } catch (error) {
      if (!isRefusal(error, 'DAMAGED_DATA')) throw error;
    }
    await writeApprovals(file, approvals);
  }

  private async saveUserFile(values: Record<string, unknown>): Promise<void> {
    const file = this.home.config;
    refuseLinks(file);
    await writeConfigFile(
      file,
      editChecked(this.readUserFile() ?? '', values, { file, owner: 'user', maxBytes: DEFAULT_LIMITS.inputBytes }),
      0o600,
    );
  }

  /** The same edit is made to the file and to its approved version, so whatever else differs between them still awaits approval. */
  private async saveProjectFile(project: string, path: string, values: Record<string, unknown>): Promise<void> {
    if (!existsSync(project)) throw new OffshootError('PROJECT_MISSING', `${project} is no longer there, so nothing was saved.`);
    const file = join(project, path);
    refuseLinks(dirname(file), file);
    const record = approvalsFile(this.home, project);
    const { trusted, files } = readApprovals(record);
    const target = { file, owner: 'project', maxBytes: this.maxFileBytes() } as const;
    const present = readConfigFile(file, target.maxBytes) ?? '';
    const text = editChecked(present, values, target);
    refuseToReplaceUnapproved(file, present, files[path] ?? '', values);
    const approved = editChecked(files[path] ?? '', values, target);
    if (path === LOCAL_FILE) await keepLocalFileOutOfGit(project);
    await writeConfigFile(file, text, path === LOCAL_FILE ? 0o600 : 0o666);
    await writeApprovals(record, { trusted, files: { ...files, [path]: approved } });
  }
}
