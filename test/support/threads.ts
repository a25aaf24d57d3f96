import { join } from 'node:path';
import { expect } from 'vitest';
import { testBackend } from './backend';
import { repository, write } from './folders';

type Options = Parameters<typeof testBackend>[0];
type Files = Record<string, string | Buffer>;

/** The refusal that a call ends in. */
export async function refusal(call: Promise<unknown>) {
  const error: any = await call.then(
    (result) => expect.unreachable(`It was not refused: ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  return { code: error.code, message: error.message, ...error.details };
}

/** A thread, with what tests mostly do to one. */
export function drive(backend: ReturnType<typeof testBackend>, summary: any) {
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
    restore: (to: object, more?: object) => call('snapshot/restore', { to, ...more }),
    losses: async (): Promise<string[]> => (await call('thread/deletePreview')).losses.map(({ kind, path }: any) => `${kind} ${path}`),
    fork: async (params?: object) => drive(backend, await call('thread/fork', params)),
  };
}

/** A backend and a project: a repository with `files` committed or, with `plain`, a plain folder. */
export function project(files: Files, { plain, ...options }: Options & { plain?: boolean } = {}) {
  const backend = testBackend(options);
  const path = join(backend.root, 'project');
  if (plain) write(path, files);
  else repository(path, files);
  const start = async (params: object = {}) =>
    drive(backend, await backend.call('thread/new', { project: path, choice: { agent: 'shell' }, ...params }));
  return { backend, path, start };
}
