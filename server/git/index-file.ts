import { createHash } from 'node:crypto';
import { OffshootError } from '../protocol/errors';
import { pathFromBytes } from '../system/paths';
import type { ObjectFormat } from './repository';

// The layout is git's gitformat-index(5). Git has no command that reads or writes an entry's stat data quickly.
const STAT_BYTES = 40;
const ASSUME_VALID = 0x8000;
const EXTENDED = 0x4000;
const STAGE = 0x3000;
const SKIP_WORKTREE = 0x4000;

/** How many numbers `setStat` takes for an entry: ctime and mtime in seconds and nanoseconds, dev, ino, uid, gid, size. */
export const INDEX_STAT_FIELDS = 9;
const FIELD_OFFSETS = [0, 4, 8, 12, 16, 20, 28, 32, 36];

export interface IndexEntry {
  path: string;
  offset: number;
}

export class IndexFile {
  readonly entries: IndexEntry[] = [];
  private readonly extensions = new Map<string, Buffer>();
  private readonly idBytes: number;
  private readonly entriesEnd: number;

  constructor(
    private readonly bytes: Buffer,
    private readonly format: ObjectFormat,
  ) {
    this.idBytes = format === 'sha1' ? 20 : 32;
    try {
      this.entriesEnd = this.readEntries();
      this.readExtensions();
    } catch (error) {
      throw new OffshootError('GIT_FAILED', `The repository's index is damaged (${(error as Error).message}). "git status" says more.`);
    }
  }

  /** A split or sparse index does not list every file itself. */
  get isComplete(): boolean {
    return !this.extensions.has('link') && !this.extensions.has('sdir');
  }

  /** The id of the git tree that the entries make, when git has it cached. */
  get rootId(): string | undefined {
    const cache = this.extensions.get('TREE')?.subarray(8);
    if (!cache || cache[0] !== 0 || cache[1] === '-'.charCodeAt(0)) return undefined;
    const start = cache.indexOf('\n') + 1;
    return cache.toString('hex', start, start + this.idBytes);
  }

  id({ offset }: IndexEntry): string {
    return this.bytes.toString('hex', offset + STAT_BYTES, offset + STAT_BYTES + this.idBytes);
  }

  /** At stage 0, without assume-unchanged, skip-worktree or intent-to-add. */
  isPlain(entry: IndexEntry): boolean {
    return (this.bytes.readUInt16BE(this.flagsAt(entry)) & (ASSUME_VALID | EXTENDED | STAGE)) === 0;
  }

  /** Whether git last saw the file with this stat data, and before the index was written at `indexMs`. */
  matches({ offset }: IndexEntry, stat: { size: number; mtimeMs: number; ctimeMs: number }, indexMs: number): boolean {
    const time = (at: number): number => this.bytes.readUInt32BE(offset + at) * 1000 + this.bytes.readUInt32BE(offset + at + 4) / 1e6;
    const same = (at: number, ms: number): boolean => Math.abs(time(at) - ms) < 0.001 && ms < indexMs;
    return this.bytes.readUInt32BE(offset + 36) === stat.size && same(0, stat.ctimeMs) && same(8, stat.mtimeMs);
  }

  /** Makes git watch the file again, and compare it with this stat data; with none, git will hash it. */
  setStat(entry: IndexEntry, fields?: Uint32Array, first = 0): void {
    FIELD_OFFSETS.forEach((at, field) => this.bytes.writeUInt32BE(fields?.[first + field] ?? 0, entry.offset + at));
    const at = this.flagsAt(entry);
    const flags = this.bytes.readUInt16BE(at);
    this.bytes.writeUInt16BE(flags & ~ASSUME_VALID, at);
    if (flags & EXTENDED) this.bytes.writeUInt16BE(this.bytes.readUInt16BE(at + 2) & ~SKIP_WORKTREE, at + 2);
  }

  /** Without the extensions that describe the folder that the index came from. */
  serialise(): Buffer {
    const body = Buffer.concat([this.bytes.subarray(0, this.entriesEnd), this.extensions.get('TREE') ?? Buffer.alloc(0)]);
    return Buffer.concat([body, createHash(this.format).update(body).digest()]);
  }

  private flagsAt({ offset }: IndexEntry): number {
    return offset + STAT_BYTES + this.idBytes;
  }

  private readEntries(): number {
    const { bytes } = this;
    const version = bytes.readUInt32BE(4);
    if (bytes.toString('latin1', 0, 4) !== 'DIRC' || version < 2 || version > 4) throw new Error('unknown header');
    let offset = 12;
    let previous = Buffer.alloc(0);
    for (let left = bytes.readUInt32BE(8); left > 0; left--) {
      let at = offset + STAT_BYTES + this.idBytes;
      at += bytes.readUInt16BE(at) & EXTENDED ? 4 : 2;
      let strip = 0;
      // Version 4 gives how much of the previous path to strip, and the rest.
      for (let more = version === 4; more; at++) {
        more = bytes.readUInt8(at) >= 0x80;
        strip += bytes.readUInt8(at) & 0x7f;
        if (more) strip = (strip + 1) * 128;
      }
      const end = bytes.indexOf(0, at);
      if (end < 0 || strip > previous.length) throw new Error('an entry is cut short');
      if (version === 4) previous = Buffer.concat([previous.subarray(0, previous.length - strip), bytes.subarray(at, end)]);
      this.entries.push({ path: version === 4 ? pathFromBytes(previous) : pathFromBytes(bytes, at, end), offset });
      offset = version === 4 ? end + 1 : offset + ((end - offset + 8) & ~7);
    }
    return offset;
  }

  private readExtensions(): void {
    const end = this.bytes.length - this.idBytes;
    let at = this.entriesEnd;
    while (at < end) {
      const next = at + 8 + this.bytes.readUInt32BE(at + 4);
      this.extensions.set(this.bytes.toString('latin1', at, at + 4), this.bytes.subarray(at, next));
      at = next;
    }
    if (at !== end) throw new Error('its length is wrong');
  }
}
