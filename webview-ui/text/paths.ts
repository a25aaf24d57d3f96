import { languageOf } from './highlight';

const slashed = (path: string): string => path.replaceAll('\\', '/');
const isAbsolute = (path: string): boolean => /^(\/|[a-z]:[\\/]|\\\\)/i.test(path);

export function baseName(path: string): string {
  return slashed(path).split('/').at(-1) ?? path;
}

/** `path` relative to `folder`, or undefined when it is not inside. */
export function inside(folder: string, path: string): string | undefined {
  const prefix = `${slashed(folder)}/`;
  return slashed(path).startsWith(prefix) ? slashed(path).slice(prefix.length) : undefined;
}

export interface Place {
  thread: string;
  root: string;
  cwd: string;
  checkout: string;
}

/** A path as an agent or an attachment gives it, relative to the tree's root. One from elsewhere stays as it is. */
export function treePath({ thread, root, cwd, checkout }: Place, path: string): string {
  if (!isAbsolute(path)) return [inside(root, cwd), path.replace(/^\.\//, '')].filter(Boolean).join('/');
  // A fork's history names the trees of its ancestors, whose paths differ from its own by the thread's id alone.
  const at = root.lastIndexOf(thread);
  const own = at < 0 ? path : path.slice(0, at) + thread + path.slice(at + thread.length);
  return inside(root, own) ?? inside(checkout, path) ?? path;
}

export interface FileReference {
  path: string;
  line?: number;
}

/** Splits `src/a.ts:12:3` and `src/a.ts#L12`. */
export function fileReference(text: string): FileReference {
  const [, path = text, line] = /^(.*?)(?::|#L)(\d+)(?:[:-]L?\d+)?$/.exec(text) ?? [];
  return { path, line: line ? Number(line) : undefined };
}

/** True for `src/a.b` and `a.ts:3`, false for `console.log`. */
export function looksLikeFile(text: string): boolean {
  const { path } = fileReference(text);
  return /^[\p{L}\d_@./-]+\.\w+$/u.test(path) && (path.includes('/') || path.endsWith('.txt') || languageOf(path) !== undefined);
}
