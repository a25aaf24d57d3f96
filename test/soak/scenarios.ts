import { randomBytes } from 'node:crypto';
import { chmodSync, cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunningBackend } from '../support/running-backend';
import { commitAll, git } from './inspect';

function put(root: string, path: string, content: string) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}
const remove = (root: string, path: string) => rmSync(join(root, path), { recursive: true });

/** Each kind of change: what is committed, and what is then done to it. */
const CHANGES = {
  edit: [(root) => put(root, 'edit.txt', 'old\n'), (root) => put(root, 'edit.txt', 'new\n')],
  add: [() => undefined, (root) => put(root, 'added.txt', 'added\n')],
  remove: [(root) => (put(root, 'gone/key', 'private\n'), chmodSync(join(root, 'gone/key'), 0o600)), (root) => remove(root, 'gone')],
  mode: [(root) => put(root, 'run.sh', 'true\n'), (root) => chmodSync(join(root, 'run.sh'), 0o755)],
  link: [
    (root) => symlinkSync('kept.txt', join(root, 'link')),
    (root) => (remove(root, 'link'), symlinkSync('nowhere', join(root, 'link'))),
  ],
  fileToFolder: [
    (root) => put(root, 'grows', 'a file\n'),
    (root) => (remove(root, 'grows'), put(root, 'grows/deep/file', 'in a folder\n')),
  ],
  folderToLink: [
    (root) => (put(root, 'shrinks/empty/file', 'in a folder\n'), chmodSync(join(root, 'shrinks'), 0o700)),
    (root) => (remove(root, 'shrinks'), symlinkSync('../outside', join(root, 'shrinks'))),
  ],
} satisfies Record<string, [(root: string) => unknown, (root: string) => unknown]>;

export type ChangeKind = keyof typeof CHANGES;
export const EVERY_CHANGE = Object.keys(CHANGES) as ChangeKind[];

/** A new repository, with what a scenario does to one. */
export function stage(backend: RunningBackend, kinds: ChangeKind[]) {
  const template = join(backend.root, `template-${kinds.join('-')}`);
  if (!existsSync(template)) {
    put(template, 'kept.txt', 'kept\n');
    for (const kind of kinds) CHANGES[kind][0](template);
    git(template, 'init', '-q', '-b', 'main', '--template=');
    commitAll(template);
  }
  const project = join(backend.root, randomBytes(4).toString('hex'));
  cpSync(template, project, { recursive: true, verbatimSymlinks: true });
  const change = (root: string) => kinds.forEach((kind) => CHANGES[kind][1](root));
  const start = async (title = 'first') => {
    const { id, tree } = await backend.call('thread/new', { project, title, choice: { agent: 'shell' } });
    return { tree: tree.path, call: (method: any, params: object = {}): Promise<any> => backend.call(method, { thread: id, ...params }) };
  };
  const changed = async () => {
    const thread = await start();
    const { id: untouched } = await thread.call('snapshot/take');
    change(thread.tree);
    return { ...thread, untouched };
  };
  return { backend, project, change, start, changed };
}

export interface Scenario {
  /** Gets ready, and returns the operation. */
  prepare(set: ReturnType<typeof stage>): Promise<() => Promise<unknown>>;
  /** An attempt that comes to nothing uses up the spare, so each needs a new project. */
  withSpare?: boolean;
}

export const SCENARIOS = {
  land: {
    async prepare({ changed }) {
      const thread = await changed();
      return () => thread.call('changeset/land');
    },
  },
  'undo landing': {
    async prepare({ changed, backend, project }) {
      await (await changed()).call('changeset/land');
      return () => backend.call('changeset/undo', { project });
    },
  },
  restore: {
    async prepare({ changed }) {
      const thread = await changed();
      return () => thread.call('snapshot/restore', { to: { snapshot: thread.untouched } });
    },
  },
  update: {
    async prepare({ start, change, project }) {
      const thread = await start();
      put(thread.tree, 'own.txt', 'own\n');
      change(project);
      commitAll(project);
      return () => thread.call('changeset/update');
    },
  },
  drop: {
    async prepare({ changed }) {
      const thread = await changed();
      return () => thread.call('changeset/drop');
    },
  },
  'new thread': {
    async prepare({ start, change, project }) {
      change(project);
      return () => start();
    },
  },
  'new thread from a spare': {
    withSpare: true,
    async prepare({ start, change, backend, project }) {
      await start();
      await backend.call('backend/settle', {});
      change(project);
      return () => start('second');
    },
  },
  'new thread and its spare': {
    withSpare: true,
    async prepare({ start, backend }) {
      return () => start().then(() => backend.call('backend/settle', {}));
    },
  },
  fork: {
    async prepare({ changed }) {
      const thread = await changed();
      return () => thread.call('thread/fork', { now: true });
    },
  },
  archive: {
    async prepare({ changed }) {
      const thread = await changed();
      return () => thread.call('thread/archive');
    },
  },
  rebuild: {
    async prepare({ changed }) {
      const thread = await changed();
      await thread.call('thread/archive');
      return () => thread.call('thread/prepare');
    },
  },
  'delete and compaction': {
    async prepare({ changed, backend }) {
      const thread = await changed();
      await thread.call('thread/fork', { now: true });
      put(thread.tree, 'own.txt', 'only the deleted thread has this\n');
      const { token } = await thread.call('thread/deletePreview');
      return () => thread.call('thread/delete', { confirm: token }).then(() => backend.call('backend/settle', {}));
    },
  },
} satisfies Record<string, Scenario>;

export type Operation = keyof typeof SCENARIOS;
