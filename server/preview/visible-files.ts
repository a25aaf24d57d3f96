import { lookup } from 'mrmime';
import type { Stats } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { hasCode, isAbsent, isInside } from '../system/files';

export interface VisibleFile {
  /** Its real path. */
  file: string;
  stats: Stats;
  contentType: string;
}

function isHidden(name: string): boolean {
  return name.startsWith('.') || name.includes('\0');
}

/** Undefined for anything that a page may not see: a dotfile, a special file, or a path that leaves the tree. Links are resolved. */
export async function locate(root: string, path: string): Promise<VisibleFile | undefined> {
  if (path.split(/[/\\]/).some(isHidden)) return undefined;
  try {
    const [realRoot, file] = await Promise.all([realpath(root), realpath(join(root, path))]);
    if (!isInside(realRoot, file) || relative(realRoot, file).split(sep).some(isHidden)) return undefined;
    const stats = await stat(file);
    const type = lookup(path) ?? 'application/octet-stream';
    const contentType = type.startsWith('text/') ? `${type};charset=utf-8` : type;
    return stats.isFile() || stats.isDirectory() ? { file, stats, contentType } : undefined;
  } catch (error) {
    if (isAbsent(error) || hasCode(error, 'ELOOP', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}
