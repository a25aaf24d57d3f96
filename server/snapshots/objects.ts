import { LRUCache } from 'lru-cache';
import { Coprocess } from '../git/coprocess';
import type { ObjectFormat } from '../git/repository';
import { gitText, type GitOptions } from '../git/run';
import { OffshootError } from '../protocol/errors';
import { objectId } from './disk/loose';
import { FOLDER, Listing, type Entry } from './listing';

const CACHE_BYTES = 8 * 2 ** 20;
export const CACHED_OBJECT_BYTES = 512 * 1024;

/** Reads the objects of a git repository, through a cache that all of a project's threads share. */
export class Objects {
  /** The id of the snapshot with no files. */
  readonly empty: string;
  protected readonly idBytes: number;
  protected readonly contents = new LRUCache<string, Buffer>({ maxSize: CACHE_BYTES, sizeCalculation: (bytes) => bytes.length + 200 });
  protected readonly listings = new LRUCache<string, Listing>({ maxSize: CACHE_BYTES, sizeCalculation: ({ bytes }) => bytes.length + 400 });
  private readonly reader: Coprocess;

  constructor(
    readonly git: GitOptions,
    readonly format: ObjectFormat,
  ) {
    this.empty = objectId(format, 'tree', Buffer.alloc(0));
    this.idBytes = this.empty.length / 2;
    this.reader = new Coprocess(['cat-file', '--batch'], git);
  }

  /** Hands an object's bytes to `sink` as they come. */
  async stream(id: string, sink: (chunk: Buffer) => void): Promise<void> {
    const cached = this.cached(id);
    if (cached) return sink(cached);
    let header = '';
    let left: number | undefined;
    let failure: unknown;
    await this.reader.ask(`${id}\n`, (chunk) => {
      if (left === undefined) {
        const end = chunk.indexOf('\n');
        header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
        if (end < 0) return undefined;
        chunk = chunk.subarray(end + 1);
        left = Number(header.split(' ')[2]) + 1; // a newline follows the content
        if (Number.isNaN(left)) {
          failure = new OffshootError('NOT_FOUND', `The object ${id} is missing from ${this.git.cwd}.`);
          return chunk;
        }
      }
      const taken = Math.min(left, chunk.length);
      left -= taken;
      try {
        if (!failure) sink(chunk.subarray(0, left === 0 ? taken - 1 : taken));
      } catch (error) {
        failure = error; // the rest must still be read, for the questions behind this one
      }
      return left === 0 ? chunk.subarray(taken) : undefined;
    });
    if (failure) throw failure;
  }

  async read(id: string): Promise<Buffer> {
    const cached = this.cached(id);
    if (cached) return cached;
    const chunks: Buffer[] = [];
    await this.stream(id, (chunk) => chunks.push(chunk));
    const bytes = Buffer.concat(chunks);
    if (bytes.length <= CACHED_OBJECT_BYTES) this.contents.set(id, bytes);
    return bytes;
  }

  /** Undefined for an object past `limit` bytes, which is never held in memory. */
  async readIfSmall(id: string, limit: number): Promise<Buffer | undefined> {
    const chunks: Buffer[] = [];
    let size = 0;
    await this.stream(id, (chunk) => (size += chunk.length) <= limit && chunks.push(chunk));
    return size <= limit ? Buffer.concat(chunks) : undefined;
  }

  async listing(id: string | undefined): Promise<Listing> {
    if (id === undefined || id === this.empty) return Listing.empty;
    let listing = this.listings.get(id);
    if (!listing) this.listings.set(id, (listing = new Listing(await this.read(id), this.idBytes)));
    return listing;
  }

  /** The id of a commit's files. It is never cached, since a commit that was pruned must be missed. */
  async rootOf(commit: string): Promise<string> {
    let text = '';
    await this.stream(commit, (chunk) => (text += chunk.toString('latin1')));
    return text.slice('tree '.length, 'tree '.length + this.empty.length);
  }

  /** The entry at `path` or, when a file stands where one of its folders would be, that file with `above` set. */
  async find(root: string, path: string): Promise<(Entry & { above?: true }) | undefined> {
    let entry: Entry | undefined = { mode: FOLDER, id: root };
    for (const name of path.split('/')) {
      if (entry.mode !== FOLDER) return { ...entry, above: true };
      const id: string = entry.id;
      entry = (this.listings.get(id) ?? (await this.listing(id))).get(name);
      if (!entry) return undefined;
    }
    return entry;
  }

  async file(root: string, path: string): Promise<Entry | undefined> {
    const entry = await this.find(root, path);
    return entry && !entry.above && entry.mode !== FOLDER ? entry : undefined;
  }

  /** The sizes of those objects that are there. */
  async sizes(ids: string[]): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    if (ids.length === 0) return sizes;
    const rows = await gitText(['cat-file', '--batch-check=%(objectsize)', '--buffer'], { ...this.git, input: `${ids.join('\n')}\n` });
    rows.split('\n').forEach((row, at) => row.endsWith('missing') || sizes.set(ids[at] ?? '', Number(row)));
    return sizes;
  }

  /** Ends the helper process, which holds packs open and does not notice all changes to them. */
  async rest(): Promise<void> {
    await this.reader.stopAndWait();
  }

  protected cached(id: string): Buffer | undefined {
    return this.contents.get(id);
  }
}
