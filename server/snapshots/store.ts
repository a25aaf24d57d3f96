import { existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Coprocess } from '../git/coprocess';
import type { ObjectFormat } from '../git/repository';
import { NO_FILE } from '../git/run';
import { hasCode, isAbsent, readTextIfPresent, syncAndClose, syncFolder, writeWhole } from '../system/files';
import { log } from '../system/log';
import { allFinished, inParallel, paced } from '../system/pace';
import { Queue } from '../system/queue';
import { hashFiles, type FileToHash, type Hashed } from './disk/hash';
import { loosePath, objectId, type ObjectType } from './disk/loose';
import { draftPack, type NewObject, type PackDraft } from './disk/pack';
import { onWorkers, type Effort } from './disk/pool';
import type { Entry } from './listing';
import { CACHED_OBJECT_BYTES, Objects } from './objects';
import { checkSmallPacks, mergeSmallPacks, placeSmallPack } from './small-packs';

/** From this many objects on, asking git which it already has costs less than writing them all. */
const MANY = 100;
const OBJECTS_A_PACK = 500;
const BYTES_A_PACK = 4 * 2 ** 20;
const PACKS_A_ROUND = 16;
const MOST_SMALL_PACKS = 64;
/** Up to this much is hashed on the event loop. */
const INLINE_BYTES = 2 ** 20;
const GROWTH_STEP_BYTES = 64 * 2 ** 20;
const BLOCK_BYTES = 4096;
const SYNC_DELAY_MS = 200;

function storeConfig(format: ObjectFormat): string {
  const extensions = format === 'sha1' ? '' : `[extensions]\n\tobjectFormat = ${format}\n`;
  const core = `[core]\n\trepositoryFormatVersion = ${extensions ? 1 : 0}\n\tbare = true\n\tbigFileThreshold = 16m\n`;
  // Logs, not refs, name the snapshots, so git must never prune here.
  return `${core}[gc]\n\tauto = 0\n\tpruneExpire = never\n${extensions}`;
}

function inPacks<T>(items: T[], sizeOf: (item: T) => number): T[][] {
  const packs: T[][] = [];
  let bytes = Infinity;
  for (const item of items) {
    if (bytes > BYTES_A_PACK || packs.at(-1)?.length === OBJECTS_A_PACK) {
      packs.push([]);
      bytes = 0;
    }
    packs.at(-1)?.push(item);
    bytes += sizeOf(item);
  }
  return packs;
}

/** Windows syncs only what it may write to, which an object linked from the user's repository is not. */
function openToSync(file: string): number | undefined {
  try {
    return openSync(file, process.platform === 'win32' ? 'r+' : 'r');
  } catch (error) {
    if (isAbsent(error) || (process.platform === 'win32' && hasCode(error, 'EPERM'))) return undefined;
    throw error;
  }
}

/** A project's snapshots: a bare git repository that depends on no other. */
export class Store extends Objects {
  readonly objectsDir: string;
  readonly differ: Coprocess;
  private readonly packDir: string;
  private readonly unsaved = new Map<string, NewObject>();
  private readonly unsynced = { files: new Set<string>(), folders: new Set<string>() };
  private readonly saves = new Queue();
  private readonly syncs = new Queue();
  private readonly merges = new Queue();
  private smallPacks: number;
  private grown = 0;
  private syncTimer?: NodeJS.Timeout;

  private constructor(
    readonly path: string,
    format: ObjectFormat,
    private readonly onGrowth?: () => void,
  ) {
    super({ cwd: path, env: { GIT_DIR: path, GIT_CONFIG_GLOBAL: NO_FILE, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' } }, format);
    this.objectsDir = join(path, 'objects');
    this.packDir = join(this.objectsDir, 'pack');
    this.smallPacks = checkSmallPacks(this.packDir);
    this.differ = new Coprocess(['-c', `core.attributesFile=${NO_FILE}`, 'diff-tree', '--stdin', '-r', '-z', '-M', '--numstat'], this.git);
  }

  /** `format` is for a store that does not exist yet. `onGrowth` is called each time that it has grown by a good deal. */
  static async open(path: string, format: ObjectFormat, onGrowth?: () => void): Promise<Store> {
    const config = join(path, 'config');
    for (const folder of ['objects/pack', 'refs']) mkdirSync(join(path, folder), { recursive: true });
    if (!existsSync(config)) {
      await writeWhole(join(path, 'HEAD'), 'ref: refs/heads/none\n');
      await writeWhole(config, storeConfig(format));
    }
    return new Store(path, readTextIfPresent(config)?.includes('sha256') ? 'sha256' : 'sha1', onGrowth);
  }

  /** The object can be read at once, and is on disk after `save`. */
  putBlob(content: Buffer): string {
    return this.put('blob', content);
  }

  /** The id of a listing with these edits. Undefined for an empty one, which a snapshot leaves out. */
  async putListing(id: string | undefined, edits: Iterable<[string, Entry | undefined]>): Promise<string | undefined> {
    const before = await this.listing(id);
    const after = before.with(edits, this.idBytes);
    if (after.size === 0) return undefined;
    if (after === before) return id;
    const made = this.put('tree', after.bytes);
    this.listings.set(made, after);
    return made;
  }

  /** Hashes files, and stores those that are new. A few small ones are on disk only after `save`. */
  async putFiles(root: string, files: FileToHash[], effort: Effort): Promise<Hashed[]> {
    const { format, objectsDir } = this;
    if (files.length < MANY && files.reduce((bytes, { size = 0 }) => bytes + size, 0) < INLINE_BYTES) {
      const results = await hashFiles(files, { root, format, objectsDir, keep: (content) => this.putBlob(content) });
      results.forEach((id, row) => typeof id === 'string' && !this.cached(id) && this.wroteLoose(id, files[row]?.size));
      return results;
    }
    const cost = ({ size = 0 }: FileToHash): number => 100 + size / 50;
    const results = files.length < MANY ? [] : await onWorkers('hashFiles', files, { root, format }, cost, effort);
    const present = await this.sizes(results.filter((result) => typeof result === 'string'));
    const groups = inPacks(
      [...files.entries()].filter(([row]) => !present.has(results[row] as string)),
      ([, { size = 0 }]) => size,
    );
    // A round at a time, so that a failure or a cancel leaves few drafts behind.
    while (groups.length > 0) {
      const round = groups.splice(0, PACKS_A_ROUND);
      const items = round.map((group) => group.map(([, file]) => file));
      const packed = await onWorkers('packFiles', items, { root, format, objectsDir }, () => Infinity, effort);
      packed.forEach(({ hashed, loose, draft }, at) => {
        if (draft) this.place(draft);
        round[at]?.forEach(([row, { size }], member) => {
          const result = (results[row] = hashed[member]);
          if (typeof result === 'string' && loose[member]) this.wroteLoose(result, size);
        });
      });
    }
    return results;
  }

  save(): Promise<void> {
    return this.saves.run(async () => {
      const objects = [...this.unsaved.values()];
      const present = await this.sizes(objects.length < MANY ? [] : objects.map(({ id }) => id));
      const missing = objects.filter(({ id }) => !present.has(id));
      const packs = inPacks(missing, ({ content }) => content.length);
      await paced(packs, (pack) => this.place(draftPack(this.objectsDir, this.format, pack)));
      for (const { id, content } of objects) {
        this.unsaved.delete(id);
        if (content.length <= CACHED_OBJECT_BYTES) this.contents.set(id, content);
      }
    });
  }

  /** Makes everything that was put so far survive a power cut. */
  async sync(): Promise<void> {
    await this.save();
    await this.syncs.run(async () => {
      const [files, folders] = [[...this.unsynced.files], [...this.unsynced.folders]];
      this.unsynced.folders.clear();
      const syncFile = async (file: string): Promise<void> => {
        const descriptor = openToSync(file);
        if (descriptor !== undefined) await syncAndClose(descriptor);
        this.unsynced.files.delete(file);
      };
      await allFinished([inParallel(files, 16, syncFile), inParallel(folders, 16, syncFolder)]).catch((error: unknown) => {
        for (const folder of folders) this.unsynced.folders.add(folder);
        throw error;
      });
    });
  }

  /** Notes an object that was written, or linked in, by other means. */
  wroteLoose(id: string, bytes = 0): void {
    this.unsynced.folders.add(this.objectsDir);
    this.wrote([loosePath(this.objectsDir, id)], bytes);
  }

  /** Runs a job that moves objects between packs. Such jobs take turns. */
  repacking<T>(job: () => Promise<T>): Promise<T> {
    return this.merges.run(job);
  }

  override async rest(): Promise<void> {
    await Promise.all([super.rest(), this.differ.stopAndWait()]);
  }

  /** After a compaction, what the caches hold may be gone from the disk. */
  async forget(): Promise<void> {
    await this.rest();
    this.contents.clear();
    this.listings.clear();
  }

  protected override cached(id: string): Buffer | undefined {
    return super.cached(id) ?? this.unsaved.get(id)?.content;
  }

  private put(type: ObjectType, content: Buffer): string {
    const id = objectId(this.format, type, content);
    if (!this.contents.has(id)) this.unsaved.set(id, { id, type, content });
    return id;
  }

  private place(draft: PackDraft): void {
    this.wrote(placeSmallPack(this.packDir, draft), draft.bytes);
    this.smallPacks++;
  }

  private wrote(files: string[], bytes: number): void {
    this.grown += bytes + files.length * BLOCK_BYTES;
    if (this.grown > GROWTH_STEP_BYTES) {
      this.grown = 0;
      this.onGrowth?.();
    }
    for (const file of files) {
      this.unsynced.files.add(file);
      this.unsynced.folders.add(dirname(file));
    }
    this.syncTimer ??= setTimeout(() => {
      this.syncTimer = undefined;
      this.tidy().catch((error: unknown) => log(`Could not sync ${this.path}`, error));
    }, SYNC_DELAY_MS).unref();
  }

  private async tidy(): Promise<void> {
    await this.sync();
    if (this.smallPacks < MOST_SMALL_PACKS) return;
    this.smallPacks = 0;
    await this.repacking(() => mergeSmallPacks(this.packDir, this));
  }
}
