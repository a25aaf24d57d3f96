import { simpleGit, type SimpleGit } from 'simple-git';
import { OffshootError } from '../protocol/errors';
import { withoutGitRedirects } from './run';

export interface PorcelainOptions {
  cwd: string;
  /** The user's own, so that their identity, signing and credentials apply. */
  userEnv: Record<string, string>;
  env?: Record<string, string>;
  config?: string[];
  signal?: AbortSignal;
}

/** Git as the user runs it, with their hooks and filters, for what nobody waits on. */
export function porcelain({ cwd, userEnv, env, config = [], signal }: PorcelainOptions): SimpleGit {
  const whole = { ...withoutGitRedirects(userEnv), GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...env };
  return simpleGit({
    baseDir: cwd,
    abort: signal,
    config,
    // Both come from the user or from Offshoot, never from an agent.
    allowEnvironment: Object.keys(whole),
    allowConfig: ['*'],
    unsafe: { allowUnsafeConfigEnvCount: true },
    // By default a failure that prints nothing on standard error counts as success.
    errors: (error, { exitCode, stdErr, stdOut }) =>
      exitCode === 0 ? undefined : (error ?? Buffer.concat([...stdErr, ...stdOut, Buffer.from(`exit status ${exitCode}`)])),
  }).env(whole);
}

export async function explained<T>(what: string, task: PromiseLike<T>): Promise<T> {
  try {
    return await task;
  } catch (error) {
    throw new OffshootError('GIT_FAILED', `${what}: ${(error as Error).message.trim()}`);
  }
}
