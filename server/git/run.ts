import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync } from 'node:fs';
import { OffshootError } from '../protocol/errors';

export interface GitOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: string | Buffer;
  /** Exit statuses, besides 0, that are an answer rather than a failure. */
  accept?: (status: number) => boolean;
  signal?: AbortSignal;
}

export interface GitResult {
  stdout: Buffer;
  status: number;
}

/** Git for Windows understands this too, while some of its builds refuse `NUL`. */
export const NO_FILE = '/dev/null';

/** They name a repository or change how paths are read, so an inherited one would redirect our commands. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|GRAFT_FILE|SHALLOW_FILE|QUARANTINE_PATH|CONFIG|FLUSH|\w+_PATHSPECS)$/;

export function withoutGitRedirects(env: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter((pair): pair is [string, string] => pair[1] !== undefined && !REDIRECTS.test(pair[0])),
  );
}

const PLUMBING_ENV = {
  ...withoutGitRedirects(process.env),
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GIT_NO_LAZY_FETCH: '1',
};
export const PLUMBING_CONFIG = [
  `core.hooksPath=${NO_FILE}`,
  'core.fsmonitor=false',
  'core.longpaths=true',
  'gc.auto=0',
  'maintenance.auto=false',
];

const PLUMBING_ARGS = PLUMBING_CONFIG.flatMap((setting) => ['-c', setting]);

/** Starts plumbing: no hooks, no prompts, no optional locks and no network. */
export function startGit(args: string[], { cwd, env, signal }: GitOptions): ChildProcessWithoutNullStreams {
  const child = spawn('git', [...PLUMBING_ARGS, ...args], { cwd, env: { ...PLUMBING_ENV, ...env }, signal, windowsHide: true });
  child.stdin.on('error', () => undefined); // git may exit without reading; its status is what counts
  return child;
}

export function gitFailure(args: string[], cwd: string, cause: Error | string): Error {
  if (typeof cause === 'string') {
    const code = /No space left on device|Disk quota exceeded/.test(cause) ? 'DISK_FULL' : 'GIT_FAILED';
    return new OffshootError(
      code,
      `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'))} failed in ${cwd}: ${cause.trim()}`,
    );
  }
  if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') return cause;
  if (!existsSync(cwd)) return new OffshootError('PROJECT_MISSING', `The folder ${cwd} does not exist.`);
  return new OffshootError(
    'GIT_MISSING',
    'git was not found on the PATH. Install git 2.34 or later, then run "offshoot stop" or restart the editor.',
  );
}

export function runGit(args: string[], options: GitOptions): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = startGit(args, options);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    child.on('error', (error) => reject(gitFailure(args, options.cwd, error)));
    child.on('close', (status, signal) => {
      if (status === 0 || (status !== null && options.accept?.(status))) resolve({ stdout: Buffer.concat(stdout), status });
      else reject(gitFailure(args, options.cwd, Buffer.concat(stderr).toString() || `it ended with ${status ?? signal}`));
    });
    child.stdin.end(options.input);
  });
}

/** Blocks, so it is only for reading a ref that is not kept as a file. */
export function runGitSync(args: string[], { cwd, env, accept }: Omit<GitOptions, 'input' | 'signal'>): GitResult {
  const options = { cwd, env: { ...PLUMBING_ENV, ...env }, windowsHide: true };
  const { error, status, signal, stdout, stderr } = spawnSync('git', [...PLUMBING_ARGS, ...args], options);
  if (status === 0 || (status !== null && accept?.(status))) return { stdout, status };
  throw gitFailure(args, cwd, error ?? (stderr.toString() || `it ended with ${status ?? signal}`));
}

export async function git(args: string[], options: GitOptions): Promise<Buffer> {
  return (await runGit(args, options)).stdout;
}

export async function gitText(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).toString().replace(/\n$/, '');
}

/** For queries that exit with 1 when there is no answer. */
export async function gitQuery(args: string[], options: GitOptions): Promise<string | null> {
  return (await gitText(args, { ...options, accept: (status) => status === 1 })) || null;
}
