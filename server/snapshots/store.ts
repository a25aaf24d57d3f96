import { existsSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { Coprocess } from '../git/coprocess';
import type { ObjectFormat } from '../git/repository';
import { NO_FILE } from '../git/run';
import { ifPresent, readTextIfPresent, syncAndClose, syncFolder, writeWhole } from '../system/files';
import { log } from '../system/log';
import { inParallel, paced } from '../system/pace';
import { Queue } from '../system/queue';
import type { FileToHash, Hashed } from './disk/hash';
import { loosePath, objectId, writeLoose, type ObjectType } from './disk/loose';
import { onWorkers, type Effort } from './disk/pool';
import { serialiseListing, type Listing } from './listing';
import { CACHED_OBJECT_BYTES, Objects } from './objects';

/** From this many objects on, asking git which it already has costs less than writing them all. */
const MANY = 200;
const CLUTTER = 50_000;
const SYNC_DELAY_MS = 200;

function storeConfig(format: ObjectFormat): string {
  const extensions = format === 'sha1' ? '' : `[extensions]\n\tobjectFormat = ${format}\n`;
  const core = `[core]\n\trepositoryFormatVersion = ${extensions ? 1 : 0}\n\tbare = true\n\tbigFileThreshold = 16m\n`;
  // Logs, not refs, name the snapshots, so git must never prune here.
  return `${core}[gc]\n\tauto = 0\n\tpruneExpire = never\n${extensions}`;
}

/** A project's snapshots: a bare git repository that depends on no other. */
export class Store extends Objects {
  readonly objectsDir: string;
  readonly differ: Coprocess;
  private readonly unsaved = new Map<string, { type: ObjectType; content: Buffer }>();
  private readonly unsynced = new Set<string>();
  private readonly saves = new Queue();
  private readonly syncs = new Queue();
  private looseWritten = 0;
  private syncTimer?: NodeJS.Timeout;

  private constructor(
    readonly path: string,
    format: ObjectFormat,
  ) {
    super({ cwd: path, env: { GIT_DIR: path, GIT_CONFIG_GLOBAL: NO_FILE, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' } }, format);
    this.objectsDir = join(path, 'objects');
    this.differ = new Coprocess(['-c', `core.attributesFile=${NO_FILE}`, 'diff-tree', '--stdin', '-r', '-z', '-M', '--numstat'], this.git);
  }

  /** `format` is for a store that does not exist yet. */
  static async open(path: string, format: ObjectFormat): Promise<Store> {
    const config = join(path, 'config');
    if (!existsSync(config)) {
      for (const folder of ['objects/pack', 'refs']) mkdirSync(join(path, folder), { recursive: true });
      await writeWhole(join(path, 'HEAD'), 'ref: refs/heads/none\n');
      await writeWhole(config, storeConfig(format));
    }
    return new Store(path, readTextIfPresent(config)?.includes('sha256') ? 'sha256' : 'sha1');
  }

  /** The object can be read at once, and is on disk after `save`. */
  putBlob(content: Buffer): string {
    return this.put('blob', content);
  }

  /** Undefined for an empty listing, which a snapshot leaves out. */
  putListing(listing: Listing): string | undefined {
    if (listing.size === 0) return undefined;
    const id = this.put('tree', serialiseListing(listing, this.idBytes));
    this.listings.set(id, listing);
    return id;
  }

  save(): Promise<void> {
    return this.saves.run(async () => {
      const objects = [...this.unsaved];
      const present = await this.sizes(objects.length < MANY ? [] : objects.map(([id]) => id));
      await paced(objects, ([id, { type, content }]) => {
        if (!present.has(id)) {
          writeLoose(this.objectsDir, id, type, content);
          this.syncSoon(id);
        }
        this.unsaved.delete(id);
        if (content.length <= CACHED_OBJECT_BYTES) this.contents.set(id, content);
      });
    });
  }

  /** Hashes files and stores those that are new. */
  async putFiles(root: string, files: (FileToHash & { size: number })[], effort: Effort): Promise<Hashed[]> {
    const { format, objectsDir } = this;
    const cost = (file: FileToHash): number => 100 + (file as (typeof files)[number]).size / 50;
    const results = files.length < MANY ? [] : await onWorkers('hashFiles', files, { root, format }, cost, effort);
    const present = await this.sizes(results.filter((result) => typeof result === 'string'));
    const rows = [...files.entries()].filter(([row]) => !present.has(results[row] as string));
    const stored = await onWorkers('hashFiles', rows.map(([, file]) => file), { root, format, objectsDir }, cost, effort);
    rows.forEach(([row], at) => {
      const result = (results[row] = stored[at]);
      if (typeof result === 'string') this.syncSoon(result);
    });
    return results;
  }

  /** Makes everything that was put so far survive a power cut. */
  async sync(): Promise<void> {
    await this.save();
    await this.syncs.run(async () => {
      const ids = [...this.unsynced];
      if (ids.length === 0) return;
      const folders = new Set(ids.map((id) => join(this.objectsDir, id.slice(0, 2))));
      await inParallel(ids, 16, async (id) => {
        const descriptor = ifPresent(() => openSync(loosePath(this.objectsDir, id), process.platform === 'win32' ? 'r+' : 'r'));
        if (descriptor !== undefined) await syncAndClose(descriptor);
      });
      await inParallel([...folders, this.objectsDir], 16, syncFolder);
      for (const id of ids) this.unsynced.delete(id);
    });
  }

  /** Looking at a changeset stores each state that it sees, and most are never named by a log. */
  get isCluttered(): boolean {
    return this.looseWritten > CLUTTER;
  }

  override rest(): void {
    super.rest();
    this.differ.stop();
  }

  /** After a compaction, what the caches hold may be gone from the disk. */
  forget(): void {
    this.rest();
    this.looseWritten = 0;
    this.contents.clear();
    this.listings.clear();
  }

  protected override cached(id: string): Buffer | undefined {
    return super.cached(id) ?? this.unsaved.get(id)?.content;
  }

  private put(type: ObjectType, content: Buffer): string {
    const id = objectId(this.format, type, content);
    if (!this.contents.has(id)) this.unsaved.set(id, { type, content });
    return id;
  }

  syncSoon(id: string): void {
    this.looseWritten++;
    this.unsynced.add(id);
    this.syncTimer ??= setTimeout(() => {
      this.syncTimer = undefined;
      this.sync().catch((error: unknown) => log(`Could not sync ${this.path}`, error));
    }, SYNC_DELAY_MS).unref();
  }
}
