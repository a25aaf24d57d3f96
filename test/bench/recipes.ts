// The git command sequences that peer tools run, as baselines to time beside Offshoot.
// These are the recipes, not the products: each product adds its own overhead on top.
// docs/performance.md says where each recipe was read.
import { execFile, execFileSync } from 'node:child_process';
import { copyFile, mkdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const IDENTITY = {
  GIT_AUTHOR_NAME: 'bench',
  GIT_AUTHOR_EMAIL: 'bench@example.invalid',
  GIT_COMMITTER_NAME: 'bench',
  GIT_COMMITTER_EMAIL: 'bench@example.invalid',
};

export const gitSync = (cwd, args) => execFileSync('git', args, { cwd, env: { ...process.env, ...IDENTITY }, stdio: 'pipe' });

export function git(cwd, args, { env, input }: { env?: object; input?: string } = {}) {
  return new Promise<string>((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...IDENTITY, ...env }, maxBuffer: 1 << 30 };
    const child = execFile('git', args, options, (error, out) => (error ? reject(error) : resolve(out)));
    child.stdin.on('error', () => {}); // git may exit without reading; its status is what counts
    child.stdin.end(input);
  });
}

const line = async (...call: Parameters<typeof git>) => (await git(...call)).trim();
const split = (out) => out.split('\0').filter(Boolean);
const indexOf = (tree) => line(tree, ['rev-parse', '--path-format=absolute', '--git-path', 'index']);
const FROM_STDIN = ['--pathspec-from-file=-', '--pathspec-file-nul'];

async function copyIndex(from, to) {
  await copyFile(from, to);
  const { atime, mtime } = await stat(from);
  await utimes(to, atime, mtime);
}

/** VS Code's agent host: status, then only the changed paths into a copy of the index. */
async function vscode(tree, scratch) {
  const index = await indexOf(tree);
  const env = { GIT_INDEX_FILE: join(scratch, 'vscode.index'), GIT_LITERAL_PATHSPECS: '1' };
  return {
    async snapshot() {
      const [status, head] = await Promise.all([
        git(tree, ['status', '--porcelain=v1', '-z', '--no-renames', '--untracked-files=all']),
        line(tree, ['rev-parse', '--verify', '--quiet', 'HEAD^{tree}']),
      ]);
      const paths = split(status).map((entry) => entry.slice(3));
      if (paths.length === 0) return head;
      await copyIndex(index, env.GIT_INDEX_FILE);
      await git(tree, ['add', '-A', ...FROM_STDIN], { env, input: paths.join('\0') });
      return line(tree, ['write-tree'], { env });
    },
  };
}

/** Zed: a copy of the index, add --update, then the untracked files. */
async function zed(tree, scratch) {
  const index = await indexOf(tree);
  const env = { GIT_INDEX_FILE: join(scratch, 'zed.index') };
  return {
    async snapshot() {
      await copyIndex(index, env.GIT_INDEX_FILE);
      const head = await line(tree, ['rev-parse', 'HEAD']);
      await git(tree, ['add', '--update'], { env });
      const input = await git(tree, ['ls-files', '--others', '--exclude-standard', '-z'], { env });
      if (input) await git(tree, ['update-index', '--add', '-z', '--stdin'], { env, input });
      const root = await line(tree, ['write-tree'], { env });
      return line(tree, ['commit-tree', '-p', head, '-m', 'snapshot', root]);
    },
    restore: (snapshot) => git(tree, ['restore', '--source', snapshot, '--worktree', '.']),
  };
}

/** opencode: a separate store that borrows the project's objects and keeps its own index. */
async function opencode(tree, scratch) {
  const store = join(scratch, 'opencode.git');
  const run = (args, options) => git(tree, ['--git-dir', store, '--work-tree', tree, ...args], options);
  await git(scratch, ['init', '-q', '--bare', store]);
  const settings = { 'core.bare': 'false', 'feature.manyFiles': 'true', 'index.threads': 'true' };
  for (const pair of Object.entries(settings)) await git(store, ['config', ...pair]);
  const common = await line(tree, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
  await writeFile(join(store, 'objects/info/alternates'), `${join(common, 'objects')}\n`);
  await copyIndex(await indexOf(tree), join(store, 'index'));

  async function snapshot() {
    const listed = await Promise.all([
      run(['diff-files', '--name-only', '-z', '--', '.']),
      run(['ls-files', '--others', '--exclude-standard', '-z', '--', '.']),
    ]);
    const input = listed.join('');
    if (input) await run(['add', '--all', '--sparse', ...FROM_STDIN], { input });
    return (await run(['write-tree'])).trim();
  }
  async function restore(target) {
    const rows = split(await run(['diff-tree', '-r', '-z', '--name-status', target, await snapshot()]));
    const back = [];
    for (let i = 0; i < rows.length; i += 2) {
      if (rows[i] === 'A') await rm(join(tree, rows[i + 1]));
      else back.push(rows[i + 1]);
    }
    if (back.length) await run(['checkout', target, ...FROM_STDIN], { input: back.join('\0') });
  }
  const patch = async (base) => run(['diff-tree', '-r', '-p', '--binary', base, await snapshot()]);
  return {
    snapshot,
    restore,
    changes: async (base) => run(['diff-tree', '-r', '-z', '--numstat', base, await snapshot()]),
    land: async (base, checkout) => git(checkout, ['apply', '--whitespace=nowarn'], { input: await patch(base) }),
  };
}

/** Each opens a tree and returns the operations that the peer has. `scratch` is an empty folder. */
export const peers = { vscode, zed, opencode };

/** A worktree by parallel checkout (VS Code, t3code), plus the checkout's uncommitted work. */
export async function newTree(checkout, tree, branch) {
  const [, edits, untracked] = await Promise.all([
    git(checkout, ['-c', 'checkout.workers=0', 'worktree', 'add', '-q', '--no-track', '-b', branch, tree, 'HEAD']),
    git(checkout, ['diff', '--binary', 'HEAD']),
    git(checkout, ['ls-files', '--others', '--exclude-standard', '-z']),
  ]);
  if (edits) await git(tree, ['apply', '--whitespace=nowarn'], { input: edits });
  for (const path of split(untracked)) {
    await mkdir(dirname(join(tree, path)), { recursive: true });
    await copyFile(join(checkout, path), join(tree, path));
  }
}

/** Look for unsaved work, then remove the worktree and its branch. */
export async function deleteTree(checkout, tree, branch) {
  await git(tree, ['status', '--porcelain', '-z']);
  await git(checkout, ['worktree', 'remove', '--force', tree]);
  await git(checkout, ['branch', '-q', '-D', branch]);
}
