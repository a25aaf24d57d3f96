import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that goes when the test ends. Its path is short, since sockets live in it. */
export function scratch() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'os-')));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

export function write(root: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

export const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/** Makes `root` a repository on `main` with `files` committed. */
export function repository(root: string, files: Record<string, string | Buffer>, ...initArgs: string[]) {
  mkdirSync(root, { recursive: true });
  git(root, 'init', '-q', '-b', 'main', ...initArgs);
  git(root, 'config', 'user.name', 'Test');
  git(root, 'config', 'user.email', 'test@example.invalid');
  write(root, files);
  git(root, 'add', '-A');
  git(root, 'commit', '-q', '--allow-empty', '-m', 'first');
  return root;
}

/** Every file outside `.git` as latin1 text, with links and executable bits marked. */
export function contents(root: string) {
  const found: Record<string, string> = {};
  const walk = (folder: Buffer, prefix: string) => {
    for (const name of readdirSync(folder, 'buffer')) {
      if (name.toString() === '.git') continue;
      const path = Buffer.concat([folder, Buffer.from('/'), name]);
      const key = prefix + name.toString();
      const stats = lstatSync(path);
      if (stats.isDirectory()) walk(path, `${key}/`);
      else if (stats.isSymbolicLink()) found[key] = `-> ${readlinkSync(path)}`;
      else if (stats.isFile()) found[key] = (stats.mode & 0o100 ? '(x) ' : '') + readFileSync(path, 'latin1');
    }
  };
  walk(Buffer.from(root), '');
  return found;
}
