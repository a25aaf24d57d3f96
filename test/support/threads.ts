import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed } from 'vitest';
import { testBackend } from './backend';
import { repository, write } from './folders';
import { RunningBackend, type BackendOptions } from './running-backend';

type Files = Record<string, string | Buffer>;
export type Driven = ReturnType<typeof drive>;

/** Runs shell commands as the user would, with no git settings but the repository's own. */
export function shell(cwd: string, script: string) {
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Test'],
    [`GIT_${role}_EMAIL`, 'test@example.invalid'],
  ]);
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_ALLOW_PROTOCOL: 'file',
    ...Object.fromEntries(identity),
  };
  return execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Starts the backend so that file permissions hold for it, as they otherwise would not for root. */
export function startWithoutRootsRights({ dist, root, env }: RunningBackend) {
  const args = ['--bounding-set=-dac_override,-dac_read_search', process.execPath, join(dist, 'cli.js'), 'list'];
  if (process.getuid?.() === 0) execFileSync('setpriv', args, { cwd: root, env });
}

/** The refusal that a call ends in. */
export async function refusal(call: Promise<unknown>) {
  const error: any = await call.then(
    (result) => expect.unreachable(`It was not refused: ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  return { code: error.code, message: error.message, ...error.details };
}

/** A thread, with what tests mostly do to one. */
export function drive(backend: RunningBackend, summary: any) {
  const thread: string = summary.id;
  const call = (method: any, params: object = {}): Promise<any> => backend.call(method, { thread, ...params });
  return {
    id: thread,
    summary,
    tree: summary.tree.path as string,
    call,
    /** Runs a command as a prompt, and requires it to succeed. */
    async sh(text: string, more: object = {}) {
      const result = await call('run/ask', { text, ...more });
      expect(result.stopReason, `${result.error?.message}\n${result.text}`).toBe('end_turn');
      return result;
    },
    /** The changeset, as "status path" with its flags. */
    async changes(): Promise<string[]> {
      const { files } = await call('changeset/get');
      return files.map((file: any) =>
        [file.status, file.oldPath, file.path, file.held && `(${file.held})`, file.undoesWork && '(undoes)'].filter(Boolean).join(' '),
      );
    },
    land: (params?: object) => call('changeset/land', params),
    drop: (params?: object) => call('changeset/drop', params),
    update: (params?: object) => call('changeset/update', params),
    commit: (branch: string, more?: object) => call('changeset/commit', { branch, message: 'The work', ...more }),
    snapshot: () => call('snapshot/take'),
    restore: (to: object, more?: object) => call('snapshot/restore', { to, ...more }),
    losses: async (): Promise<string[]> => (await call('thread/deletePreview')).losses.map(({ kind, path }: any) => `${kind} ${path}`),
    fork: async (params?: object) => drive(backend, await call('thread/fork', params)),
  };
}

/** Starts shell threads in a project. */
export function starterFor(backend: RunningBackend, path: string) {
  return async (params: object = {}) =>
    drive(backend, await backend.call('thread/new', { project: path, choice: { agent: 'shell' }, ...params }));
}

function projectIn(backend: RunningBackend, folder: string, files: Files, plain = false) {
  const path = join(folder, 'project');
  if (plain) write(path, files);
  else repository(path, files);
  return { backend, path, start: starterFor(backend, path) };
}

/** A backend and a project: a repository with `files` committed or, with `plain`, a plain folder. */
export function project(files: Files, { plain, ...options }: BackendOptions & { plain?: boolean } = {}) {
  const backend = testBackend(options);
  return projectIn(backend, backend.root, files, plain);
}

/**
 * One backend, with no spare trees, for all the tests of a file. Each makes a project of its own with the function
 * that this returns; `setUp` is a script to run in it. The project's parent folder is the test's own too.
 */
export function sharedBackend({ config, ...options }: BackendOptions & { config?: any } = {}) {
  let backend: RunningBackend;
  beforeAll(() => {
    const env = { OFFSHOOT_WATCH: process.env.OFFSHOOT_WATCH ?? 'on', ...options.env };
    backend = new RunningBackend({ ...options, env, config: { ...config, threads: { spares: 0, ...config?.threads } } });
  });
  afterAll(() => backend.dispose());
  return (files: Files, { plain, setUp }: { plain?: boolean; setUp?: string } = {}) => {
    const logged = backend.log.length;
    onTestFailed(() => console.error(`The backend's log:\n${backend.log.slice(logged)}`));
    const made = projectIn(backend, mkdtempSync(join(backend.root, 'test-')), files, plain);
    if (setUp) shell(made.path, setUp);
    return made;
  };
}
