import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { ThreadSummary } from '../../server/protocol/threads';
import { Home } from '../../server/system/home';
import { markedTrees } from '../../server/trees/markers';
import type { RunningBackend } from '../support/running-backend';

export const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

export const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];

export function commitAll(root: string) {
  git(root, 'add', '-A');
  git(root, ...IDENTITY, 'commit', '-qm', 'work');
}

export const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder).sort() : []);

/** Every file, link and folder outside `.git`, with its permissions. */
export function picture(root: string, folder = '', found: Record<string, string> = {}) {
  for (const name of namesIn(join(root, folder))) {
    if (name === '.git') continue;
    const path = folder + name;
    const stats = lstatSync(join(root, path));
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(join(root, path))}`;
    else found[path] = `${(stats.mode & 0o777).toString(8)} ${stats.isFile() ? readFileSync(join(root, path), 'latin1') : '/'}`;
    if (stats.isDirectory()) picture(root, `${path}/`, found);
  }
  return found;
}

/** Git fails unless every object of these snapshots is in the project's store. */
export function assertStored(backend: RunningBackend, project: string, snapshots: string[]) {
  if (snapshots.length === 0) return;
  git(join(new Home(backend.home).project(project), 'store'), '--git-dir=.', 'rev-list', '--objects', '--quiet', ...new Set(snapshots));
}

const TEMPORARY = /(^|\/)(\.offshoot-[^/]*|tmp_[^/]*|\.stub|[^/]*\.(tmp|lock)|\.unclaimed\.new)$/;
const temporariesIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => TEMPORARY.test(path)) : [];

/** Nothing is in the home or the repository that belongs to no thread, and no thread lacks a part. */
export async function assertNoOrphans(backend: RunningBackend, project: string) {
  await backend.call('backend/settle', {});
  const home = new Home(backend.home);
  const all = await backend.call('thread/list', {});
  const ids = (keep: (thread: ThreadSummary) => unknown) =>
    all
      .filter(keep)
      .map(({ id }) => id)
      .sort();
  const hasTree = ({ tree, state }: ThreadSummary) => tree.kind !== 'off' && state !== 'archived';
  const hasBranch = (thread: ThreadSummary) => thread.project === project && thread.tree.branch;
  const spares = [...markedTrees(home)].flatMap(([id, { spare }]) => (spare ? [id] : []));
  const own = [
    project,
    home.project(project),
    ...ids((thread) => thread.project === project).flatMap((id) => [join(home.trees, id), join(home.threads, id)]),
  ];
  assert.deepEqual(
    {
      threads: namesIn(home.threads),
      trees: namesIn(home.trees),
      worktrees: namesIn(join(project, '.git/worktrees')),
      branches: existsSync(join(project, '.git'))
        ? git(project, 'for-each-ref', '--format=%(refname:lstrip=3)', 'refs/heads/offshoot').split('\n').filter(Boolean)
        : [],
      leftOver: [...namesIn(home.journals), ...namesIn(home.trash), ...own.flatMap(temporariesIn)],
    },
    {
      threads: ids(() => true),
      trees: [...ids(hasTree), ...spares].sort(),
      worktrees: ids((thread) => hasBranch(thread) && hasTree(thread)).map((id) => `offshoot-${id}`),
      branches: ids(hasBranch),
      leftOver: [],
    },
  );
}

/** All that a user can see of a project, without its ids and times. Every snapshot that it lists must be whole. */
export async function observe(backend: RunningBackend, project: string) {
  const summaries = await backend.call('thread/list', { project });
  const history = await backend.call('changeset/history', { project });
  const stored = history.flatMap(({ before, after }) => [before, after]);
  const threads: Record<string, unknown> = {};
  for (const { id: thread, title, state, tree } of summaries) {
    const { snapshots, notices } = await backend.call('thread/get', { thread });
    const { files } = await backend.call('changeset/get', { thread });
    stored.push(...snapshots.map(({ id }) => id));
    threads[title] = {
      state,
      tree: state === 'archived' ? null : picture(tree.path),
      changes: files.map(({ status, path }) => `${status} ${path}`),
      snapshots: snapshots.map(({ reason }) => reason),
      notices: notices.map(({ kind }) => kind).filter((kind) => kind !== 'forked'),
    };
  }
  assertStored(backend, project, stored);
  return { checkout: picture(project), undone: history.map(({ undone }) => undone), threads };
}
