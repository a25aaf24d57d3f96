import { join } from 'node:path';
import { vi } from 'vitest';
import type { NewThread } from '../../server/protocol/requests';
import { testBackend } from './backend';
import { repository } from './folders';
import type { BackendOptions, RunningBackend } from './running-backend';

export const SHARED = '.offshoot/config.json';
export const LOCAL = '.offshoot/config.local.json';

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

/** A backend that builds no spare trees, and a repository with `files` committed. */
export function projectWith(files: Record<string, string | Buffer>, { config, ...options }: BackendOptions & { config?: any } = {}) {
  const backend = testBackend({ ...options, config: { ...config, threads: { spares: 0, ...config?.threads } } });
  const project = repository(join(backend.root, 'project'), files);
  return { backend, project, ...stepsOn(backend, project) };
}

function stepsOn(backend: RunningBackend, project: string) {
  const start = (more: Partial<NewThread> = {}) => backend.call('thread/new', { project, choice: { agent: 'shell' }, ...more });
  const afterSetup = (thread: string) =>
    eventually(async () => {
      const detail = await backend.call('thread/get', { thread });
      if (detail.state === 'settingUp') throw new Error('Setup is still running.');
      return detail;
    });
  return {
    start,
    afterSetup,
    /** A new shell thread, once its setup has ended. */
    open: async (more?: Partial<NewThread>) => afterSetup((await start(more)).id),
    run: (thread: string, text: string) => backend.call('run/ask', { thread, text }),
    trust: () => backend.call('project/trust', { project }),
    changes: async (thread: string) => (await backend.call('changeset/get', { thread })).files,
  };
}
