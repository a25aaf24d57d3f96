import { byteString, pathFromBytes } from '../system/paths';
import { firstWhere } from '../system/search';
import { git, type GitOptions } from './run';

const TAG_LENGTH = 2;

/** The paths in a git index. They stay one sorted string, which takes a tenth of the memory of a set. */
export class TrackedPaths {
  static readonly none = new TrackedPaths('');
  private static last?: WeakRef<TrackedPaths>;
  private readonly starts: Uint32Array;

  /** `rows` is the output of `ls-files -t -z`, a character for each byte. */
  private constructor(private readonly rows: string) {
    const starts = [0];
    for (let end = rows.indexOf('\0'); end >= 0; end = rows.indexOf('\0', end + 1)) starts.push(end + 1);
    this.starts = Uint32Array.from(starts);
  }

  static async read(options: GitOptions): Promise<TrackedPaths> {
    const rows = (await git(['ls-files', '-t', '-z'], options)).toString('latin1');
    // A project's trees mostly track the same paths.
    const known = TrackedPaths.last?.deref();
    const paths = known?.rows === rows ? known : new TrackedPaths(rows);
    TrackedPaths.last = new WeakRef(paths);
    return paths;
  }

  has(path: string): boolean {
    return this.rowOf(path) !== undefined;
  }

  hasBelow(folder: string): boolean {
    const prefix = `${byteString(folder)}/`;
    return this.pathAt(this.firstFrom(prefix))?.startsWith(prefix) ?? false;
  }

  /** A sparse checkout leaves such a file out on purpose. */
  isSkipWorktree(path: string): boolean {
    const row = this.rowOf(path);
    return row !== undefined && this.rows[this.starts[row] ?? 0] === 'S';
  }

  /** The paths that only one of the two has. */
  differences(other: TrackedPaths): string[] {
    const paths: string[] = [];
    if (this.rows === other.rows) return paths;
    for (let mine = 0, theirs = 0; ;) {
      const [a, b] = [this.pathAt(mine), other.pathAt(theirs)];
      const least = a === undefined || (b !== undefined && b < a) ? b : a;
      if (least === undefined) return paths;
      if (a !== b) paths.push(pathFromBytes(Buffer.from(least, 'latin1')));
      if (a === least) mine++;
      if (b === least) theirs++;
    }
  }

  private rowOf(path: string): number | undefined {
    const key = byteString(path);
    const row = this.firstFrom(key);
    return this.pathAt(row) === key ? row : undefined;
  }

  private pathAt(row: number): string | undefined {
    const next = this.starts[row + 1];
    return next === undefined ? undefined : this.rows.slice((this.starts[row] ?? 0) + TAG_LENGTH, next - 1);
  }

  private firstFrom(key: string): number {
    const { rows, starts } = this;
    // By character codes, since slicing out each row would take most of a first snapshot's time. A NUL ends the row.
    return firstWhere(starts.length - 1, (row) => {
      const start = (starts[row] ?? 0) + TAG_LENGTH;
      let at = 0;
      while (at < key.length && rows.charCodeAt(start + at) === key.charCodeAt(at)) at++;
      return at === key.length || rows.charCodeAt(start + at) > key.charCodeAt(at);
    });
  }
}
