import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { contents, git } from './folders';

/** A repository's index, HEAD, stash and config, as bytes. */
export function gitState(root: string) {
  const files = git(root, 'rev-parse', ...['index', 'HEAD', 'config', 'logs/refs/stash'].flatMap((name) => ['--git-path', name])).split(
    '\n',
  );
  const bytes = files.map((file) => resolve(root, file)).map((file) => existsSync(file) && readFileSync(file, 'latin1'));
  return {
    bytes,
    branches: git(root, 'for-each-ref', 'refs/heads')
      .replace(/^.*\/offshoot\/.*\n?/gm, '')
      .trim(),
  };
}

export const modeOf = (root: string, path: string) => lstatSync(join(root, path)).mode & 0o777;

/** All that must be the same for a checkout to count as untouched. */
export function wholeState(root: string) {
  const files = contents(root);
  return { files, modes: Object.keys(files).map((path) => modeOf(root, path)), git: gitState(root) };
}
