import { isAbsolute, posix, relative, sep } from 'node:path';
import { realPathIfPresent } from '../git/repository';
import { OffshootError } from '../protocol/errors';
import { isInside } from '../system/files';
import { coveringPath, nameSome } from '../system/paths';

/** A path as a person typed it, relative to the first of `roots`, or absolute in any of them. */
export function relativePath(typed: string, roots: string[]): string {
  const forms = isAbsolute(typed) ? [typed, realPathIfPresent(typed) ?? typed] : [];
  const inRoot = forms.flatMap((form) => roots.filter((root) => isInside(root, form)).map((root) => relative(root, form)))[0];
  const path = posix.normalize((inRoot ?? typed).split(sep).join('/')).replace(/\/$/, '');
  if (isAbsolute(path) || path === '..' || path.startsWith('../'))
    throw new OffshootError('UNSAFE_PATH', `${typed} is outside ${roots.at(-1)}.`);
  return path === '.' ? '' : path;
}

/** Some files and folders that a person named. */
export class Selection {
  private readonly paths: Set<string>;

  constructor(typed: string[], roots: string[]) {
    if (typed.length === 0)
      throw new OffshootError('BAD_REQUEST', 'The list of files is empty. Name some, or leave the list out to mean all.');
    this.paths = new Set(typed.map((path) => relativePath(path, roots)));
  }

  /** The path itself was named. */
  names(path: string): boolean {
    return this.paths.has(path);
  }

  covers(path: string): boolean {
    return this.paths.has('') || coveringPath(this.paths, path) !== undefined;
  }

  /** A name that matches nothing is a mistake, and doing the rest would hide it. */
  async assertEach(isKnown: (path: string) => unknown, where: string): Promise<void> {
    const verdicts = await Promise.all([...this.paths].map(isKnown));
    const unknown = [...this.paths].filter((_, row) => !verdicts[row]);
    if (unknown.length > 0) throw new OffshootError('NOT_FOUND', `Not in ${where}: ${nameSome(unknown)}.`, { paths: unknown });
  }
}
