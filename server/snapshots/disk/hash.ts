import { createHash } from 'node:crypto';
import {
  closeSync,
  constants,
  createWriteStream,
  fstatSync,
  openSync,
  read,
  readFileSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  type PathLike,
} from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createDeflate, deflateSync } from 'node:zlib';
import type { ObjectFormat } from '../../git/repository';
import { hasCode, isAbsent, isDenied } from '../../system/files';
import { onDisk } from '../../system/paths';
import { objectHeader, objectId, placeLoose, temporaryPath } from './loose';

const STREAMED_BYTES = 4 * 2 ** 20;
const SAMPLE_BYTES = 2 ** 16;
const readChunk = promisify(read);

export interface HashTarget {
  format: ObjectFormat;
  /** Where to store a large file. Without it, such a file is only hashed. */
  objectsDir?: string;
  /** Takes the content of a small file, and gives its id. */
  keep?(content: Buffer): string;
}

/** A file's id, why it could not be read, or undefined when it is gone. */
export type Hashed = string | { why: string } | undefined;

class Shrank extends Error {}

function hashBytes(content: Buffer, { format, keep }: HashTarget): string {
  return keep ? keep(content) : objectId(format, 'blob', content);
}

/** Most large files are compressed already, and trying again is ten times slower than copying. */
function levelFor(descriptor: number, size: number): number {
  const sample = Buffer.alloc(SAMPLE_BYTES);
  readSync(descriptor, sample, 0, SAMPLE_BYTES, Math.floor(size / 2));
  return deflateSync(sample, { level: 1 }).length < 0.9 * SAMPLE_BYTES ? 1 : 0;
}

async function hashStream(descriptor: number, size: number, { format, objectsDir }: HashTarget): Promise<string> {
  const hash = createHash(format);
  async function* chunks(): AsyncGenerator<Buffer> {
    yield objectHeader('blob', size);
    for (let at = 0; at < size;) {
      const chunk = Buffer.allocUnsafe(Math.min(2 ** 20, size - at));
      const { bytesRead } = await readChunk(descriptor, chunk, 0, chunk.length, at);
      if (bytesRead === 0) throw new Shrank();
      at += bytesRead;
      yield chunk.subarray(0, bytesRead);
    }
  }
  if (!objectsDir) {
    for await (const chunk of chunks()) hash.update(chunk);
    return hash.digest('hex');
  }
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks()) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const temporary = temporaryPath(objectsDir);
  try {
    await pipeline(hashed(), createDeflate({ level: levelFor(descriptor, size), chunkSize: 2 ** 20 }), createWriteStream(temporary));
    const id = hash.digest('hex');
    placeLoose(objectsDir, id, (path) => renameSync(temporary, path));
    return id;
  } finally {
    rmSync(temporary, { force: true });
  }
}

function unreadable(error: unknown): Hashed {
  if (isAbsent(error)) return undefined;
  if (hasCode(error, 'ELOOP', 'EINVAL', 'EISDIR', 'ENXIO')) return { why: 'it changed while it was read' };
  if (isDenied(error)) return { why: `it cannot be read (${(error as NodeJS.ErrnoException).code})` };
  throw error;
}

/** Hashes a file's raw bytes, or a link's target. A failure to store them is thrown. */
export async function hashFile(path: PathLike, isLink: boolean, target: HashTarget): Promise<Hashed> {
  let source: number | Buffer;
  try {
    source = isLink ? readlinkSync(path, 'buffer') : openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    return unreadable(error);
  }
  if (typeof source !== 'number') return hashBytes(source, target);
  try {
    const stats = fstatSync(source);
    if (!stats.isFile()) throw new Shrank();
    return stats.size > STREAMED_BYTES ? await hashStream(source, stats.size, target) : hashBytes(readFileSync(source), target);
  } catch (error) {
    if (error instanceof Shrank) return { why: 'it changed while it was read' };
    throw error;
  } finally {
    closeSync(source);
  }
}

export interface FileToHash {
  path: string;
  isLink: boolean;
  /** As last seen, to size the batches. */
  size?: number;
}

export async function hashFiles(files: FileToHash[], target: HashTarget & { root: string }): Promise<Hashed[]> {
  const results: Hashed[] = [];
  for (const { path, isLink } of files) results.push(await hashFile(onDisk(target.root, path), isLink, target));
  return results;
}
