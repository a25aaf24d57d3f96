import { byteString, pathFromBytes } from '../system/paths';
import { firstWhere } from '../system/search';

export const FILE = 0o100644;
export const EXECUTABLE = 0o100755;
export const LINK = 0o120000;
export const FOLDER = 0o40000;
export const SUBMODULE = 0o160000;

export interface Entry {
  mode: number;
  id: string;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

const [SPACE, SLASH, ZERO, FOUR] = [0x20, 0x2f, 0x30, 0x34];

/** Git sorts a folder as if its name ended in a slash. */
function sortKey(name: string, isFolder: boolean): string {
  return isFolder ? `${byteString(name)}/` : byteString(name);
}

/** One folder of a snapshot: a git tree object. It is searched and edited as bytes, so a large folder costs little more than a small one. */
export class Listing {
  static readonly empty = new Listing(Buffer.alloc(0), 0);
  /** Where each row starts, and then the end. A row is the mode, a space, the name, a NUL and the id. */
  private readonly starts: number[] = [0];

  constructor(
    readonly bytes: Buffer,
    private readonly idBytes: number,
  ) {
    for (let at = 0; at < bytes.length; this.starts.push(at)) {
      while (at < bytes.length && bytes[at] !== SPACE) at++;
      while (at < bytes.length && bytes[at] !== 0) at++;
      at += 1 + idBytes;
      if (at > bytes.length) throw new RangeError('A git tree object is cut short.');
    }
  }

  get size(): number {
    return this.starts.length - 1;
  }

  get(name: string): Entry | undefined {
    const row = this.rowOf(name);
    return row < 0 ? undefined : this.entryAt(row);
  }

  has(name: string): boolean {
    return this.rowOf(name) >= 0;
  }

  keys(): string[] {
    return Array.from({ length: this.size }, (_, row) => this.nameAt(row));
  }

  *[Symbol.iterator](): Generator<[string, Entry]> {
    for (let row = 0; row < this.size; row++) yield [this.nameAt(row), this.entryAt(row)];
  }

  /** The names whose entries differ between the two. */
  differences(other: Listing): Set<string> {
    const names = new Set<string>();
    for (let mine = 0, theirs = 0; mine < this.size || theirs < other.size;) {
      const isSame = mine < this.size && theirs < other.size && this.sameRow(mine, other, theirs);
      const order = isSame ? 0 : theirs === other.size ? -1 : mine === this.size ? 1 : this.compare(mine, other.keyAt(theirs));
      if (!isSame) names.add(order <= 0 ? this.nameAt(mine) : other.nameAt(theirs));
      if (order <= 0) mine++;
      if (order >= 0) theirs++;
    }
    return names;
  }

  /** With these names set or removed. It is this very listing when nothing changes. */
  with(edits: Iterable<[string, Entry | undefined]>, idBytes: number): Listing {
    const cuts: { row: number; key: string; head?: string; id?: string }[] = [];
    for (const [name, entry] of edits) {
      const row = this.rowOf(name);
      if (sameEntry(row < 0 ? undefined : this.entryAt(row), entry)) continue;
      if (row >= 0) cuts.push({ row, key: '' });
      if (!entry) continue;
      const key = sortKey(name, entry.mode === FOLDER);
      cuts.push({ row: this.firstFrom(key), key, head: `${entry.mode.toString(8)} ${byteString(name)}\0`, id: entry.id });
    }
    if (cuts.length === 0) return this;
    // At one row, what is inserted comes before the row's own removal.
    cuts.sort((a, b) => a.row - b.row || Number(!a.head) - Number(!b.head) || (a.key < b.key ? -1 : 1));
    const growth = cuts.reduce((sum, { row, head }) => sum + (head ? head.length + idBytes : this.startOf(row) - this.startOf(row + 1)), 0);
    const bytes = Buffer.allocUnsafe(this.bytes.length + growth);
    let [read, written] = [0, 0];
    for (const { row, head, id = '' } of cuts) {
      if (read < this.startOf(row)) written += this.bytes.copy(bytes, written, read, this.startOf(row));
      read = this.startOf(head ? row : row + 1);
      if (head) written += bytes.write(head, written, 'latin1');
      if (head) written += bytes.write(id, written, 'hex');
    }
    this.bytes.copy(bytes, written, read);
    return new Listing(bytes, idBytes);
  }

  private startOf(row: number): number {
    return this.starts[row] ?? this.bytes.length;
  }

  private nameStart(row: number): number {
    let at = this.startOf(row);
    while (this.bytes[at++] !== SPACE);
    return at;
  }

  private nameEnd(row: number): number {
    return this.startOf(row + 1) - this.idBytes - 1;
  }

  private nameAt(row: number): string {
    return pathFromBytes(this.bytes, this.nameStart(row), this.nameEnd(row));
  }

  private isFolder(row: number): boolean {
    const at = this.startOf(row);
    // Some old tools wrote the mode with a leading zero.
    return this.bytes[at] === FOUR || (this.bytes[at] === ZERO && this.bytes[at + 1] === FOUR);
  }

  private keyAt(row: number): string {
    return sortKey(this.nameAt(row), this.isFolder(row));
  }

  private entryAt(row: number): Entry {
    let mode = 0;
    for (let at = this.startOf(row); this.bytes[at] !== SPACE; at++) mode = mode * 8 + (this.bytes[at] ?? 0) - ZERO;
    return { mode, id: this.bytes.toString('hex', this.nameEnd(row) + 1, this.startOf(row + 1)) };
  }

  private sameRow(row: number, other: Listing, otherRow: number): boolean {
    const [start, otherStart] = [this.startOf(row), other.startOf(otherRow)];
    const length = this.startOf(row + 1) - start;
    if (length !== other.startOf(otherRow + 1) - otherStart) return false;
    for (let at = 0; at < length; at++) if (this.bytes[start + at] !== other.bytes[otherStart + at]) return false;
    return true;
  }

  private compare(row: number, key: string): number {
    const start = this.nameStart(row);
    const nameLength = this.nameEnd(row) - start;
    const length = nameLength + Number(this.isFolder(row));
    for (let at = 0; at < length && at < key.length; at++) {
      const difference = (at < nameLength ? (this.bytes[start + at] ?? 0) : SLASH) - key.charCodeAt(at);
      if (difference !== 0) return difference;
    }
    return length - key.length;
  }

  private firstFrom(key: string): number {
    return firstWhere(this.size, (row) => this.compare(row, key) >= 0);
  }

  private rowOf(name: string): number {
    if (this.size === 0) return -1;
    for (const isFolder of [false, true]) {
      const key = sortKey(name, isFolder);
      const row = this.firstFrom(key);
      if (row < this.size && this.compare(row, key) === 0) return row;
    }
    return -1;
  }
}
