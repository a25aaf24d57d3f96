import type { Isolation, AgentListing } from './agents';
import type { ErrorBody, Loss } from './errors';

/** An entry of `agents`. `pi` takes the model keys; an ACP agent or `terminal` takes the command keys. */
export interface AgentDefinition {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  /** Run `command` in a terminal rather than over ACP. */
  terminal?: boolean;
  baseUrl?: string;
  model?: string;
  /** The environment variable that holds the key for `baseUrl`. */
  apiKeyEnv?: string;
  /** More paths that the sandbox lets it write. */
  writable?: string[];
}

export interface NamedPrompt {
  text: string;
  mode: 'append' | 'replace';
}

export interface Limits {
  untrackedFileBytes: number;
  copyFiles: number;
  copyBytes: number;
  spareFreeBytes: number;
  sizeCountSeconds: number;
  commandSeconds: number;
  commandOutputBytes: number;
  inputBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  untrackedFileBytes: 100 * 2 ** 20,
  copyFiles: 200_000,
  copyBytes: 4 * 2 ** 30,
  spareFreeBytes: 5 * 2 ** 30,
  sizeCountSeconds: 10,
  commandSeconds: 30 * 60,
  commandOutputBytes: 2 ** 20,
  inputBytes: 10 * 2 ** 20,
};

/** Every layer merged, with defaults filled in. */
export interface Config {
  threads: {
    /** With `threads.projects` applied. */
    tree: 'on' | 'off';
    scope: 'folder' | 'repository';
    spares: number;
    /** With `.worktreeinclude` added. */
    copy: string[];
    setup: string[];
    sandbox: 'on' | 'off';
  };
  verify: { commands: string[]; dependencies: string[] };
  defaultAgent: string;
  agents: Record<string, AgentDefinition>;
  prompts: Record<string, NamedPrompt>;
  limits: Limits;
}

export type ConfigLayer = 'local' | 'shared' | 'user' | 'default';

export interface ConfigValue {
  /** Dotted, as in the file: `threads.setup`. */
  key: string;
  value: unknown;
  layer: ConfigLayer;
  file: string | null;
}

export interface ProjectFile {
  /** Relative to the project. */
  path: string;
  state: 'approved' | 'changed' | 'new' | 'removed';
  approvedText: string | null;
  text: string | null;
  /** What the present version would run or copy. */
  declares: string[];
}

export interface Trust {
  trusted: boolean;
  files: ProjectFile[];
  /** Names the files as they are now, for `expect`. */
  token: string;
}

export interface Proposal {
  setup: string[];
  copy: string[];
  /** The files that suggested them. */
  because: string[];
}

export interface ProjectSettings {
  project: string;
  values: ConfigValue[];
  files: Record<Exclude<ConfigLayer, 'default'>, string>;
  trust: Trust;
  /** Invalid config files. */
  problems: ErrorBody[];
  proposal: Proposal | null;
}

export interface ProjectInfo {
  path: string;
  name: string;
  kind: 'repository' | 'subfolder' | 'folder';
  /** The top level of the repository that holds it. */
  repository: string | null;
  trees: 'on' | 'off';
  scope: 'folder' | 'repository';
  trusted: boolean;
  /** It has config files that are not approved as they are now. */
  awaitsApproval: boolean;
  threads: number;
}

export interface Size {
  bytes: number;
  /** True when a count was cut short. */
  atLeast: boolean;
  /** How many counts in this sum were cut short, and why. */
  cutShort: number;
  why?: string;
}

export interface TreeStorage extends Size {
  thread: string;
  title: string;
  path: string;
  archived: boolean;
  /** What deleting it would refuse for; empty when it is clean. */
  losses: Loss[];
  /** A run or a terminal is live in it. */
  busy: boolean;
}

/** Its own size is the trees, the spares and the store together. */
export interface ProjectStorage extends Size {
  path: string;
  name: string;
  storeBytes: number;
  store: Size;
  trees: TreeStorage[];
  spares: (Size & { ready: boolean })[];
}

export interface StorageReport {
  projects: ProjectStorage[];
  totals: { treeCount: number; trees: Size; stores: Size; all: Size };
  /** Deleted trees that could not be removed yet. */
  stuck: { path: string; why: string }[];
}

export interface DeletePreview {
  thread: string;
  title: string;
  prompts: number;
  /** The path of the tree that goes; null with trees off. */
  tree: string | null;
  branch: string | null;
  bytes: number;
  atLeast: boolean;
  losses: Loss[];
  token: string;
}

export interface Diagnosis {
  version: string;
  home: string;
  git: { version: string | null; ok: boolean; why: string };
  project: string;
  trees: { on: boolean; why: string };
  changesets: { on: boolean; why: string };
  watching: { on: boolean; why: string };
  agents: AgentListing[];
  isolation: Isolation;
  staged: { id: string; title: string; project: string; files: number; stagedAt: string }[];
  problems: ErrorBody[];
}
