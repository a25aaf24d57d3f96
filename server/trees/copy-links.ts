import { readlink, realpath, stat, symlink } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside } from '../system/files';
import { onDisk, pathFromBytes } from '../system/paths';

/** Resolves as much of a path as exists. */
async function realAsFarAsItGoes(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch {
    return dirname(path) === path ? path : join(await realAsFarAsItGoes(dirname(path)), basename(path));
  }
}

/** A target in the checkout becomes the same place in the tree. Any other keeps its meaning. */
async function targetInTree(checkout: string, path: string, target: string): Promise<string> {
  const folder = dirname(join(checkout, path));
  if (!isAbsolute(target) && !/^\.\.($|[/\\])/.test(join(dirname(path), target))) return target;
  const named = resolve(folder, target);
  const meant = isInside(checkout, named) ? named : await realAsFarAsItGoes(named);
  return isInside(checkout, meant) ? relative(folder, meant) || '.' : named;
}

/** Copies the link at `path`, never what it points to. `checkout` is a real path. */
export async function copyLink(checkout: string, tree: string, path: string): Promise<void> {
  const source = onDisk(checkout, path);
  const target = await targetInTree(checkout, path, pathFromBytes(await readlink(source, 'buffer')));
  // On Windows a junction needs no privilege, and is what package managers make.
  const junction = process.platform === 'win32' && (await stat(source).catch(() => undefined))?.isDirectory();
  await symlink(onDisk(target), onDisk(tree, path), junction ? 'junction' : undefined);
}
