import { isUtf8 } from 'node:buffer';

// File names are bytes. As text, each byte that is not part of valid UTF-8 becomes a lone surrogate, so no name is altered.
const ESCAPE = 0xdc00;

export function pathFromBytes(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString('utf8', start, end);
  if (!text.includes('\ufffd')) return text;
  let path = '';
  for (let at = start; at < end;) {
    const length = [1, 2, 3, 4].find((size) => at + size <= end && isUtf8(bytes.subarray(at, at + size)));
    path += length ? bytes.toString('utf8', at, at + length) : String.fromCharCode(ESCAPE + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return path;
}

export function pathToBytes(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  return Buffer.concat([...path].map((char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - ESCAPE))));
}

/** One character for each byte, so that strings compare in git's order. */
export function byteString(path: string): string {
  return Buffer.byteLength(path) === path.length ? path : pathToBytes(path).toString('latin1');
}

export function childPath(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

/** What to hand to `fs` for a relative path. */
export function onDisk(root: string, path = ''): string | Buffer {
  const whole = childPath(root, path);
  return whole.isWellFormed() ? whole : pathToBytes(whole);
}

export function parentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folders above a relative path, outermost first. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1)) ancestors.push(path.slice(0, slash));
  return ancestors;
}

/** The member of `paths` that is the path itself or a folder above it. */
export function coveringPath(paths: { has(path: string): boolean }, path: string): string | undefined {
  return paths.has(path) ? path : ancestorsOf(path).find((ancestor) => paths.has(ancestor));
}

export function splitNul(bytes: Buffer): string[] {
  return pathFromBytes(bytes).split('\0').slice(0, -1);
}

export function joinNul(paths: string[]): Buffer {
  return pathToBytes(paths.map((path) => `${path}\0`).join(''));
}

/** True for every spelling that some file system takes for `.git`. */
export function isGitName(name: string): boolean {
  const visible = name.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, '');
  return /(^|\\)(\.git|git~1)[. ]*($|[:\\])/i.test(visible);
}

/** For messages: the first few of a list. */
export function nameSome(names: string[]): string {
  const shown = names.slice(0, 5).join(', ');
  return names.length > 5 ? `${shown} and ${names.length - 5} more` : shown;
}
