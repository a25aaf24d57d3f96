import { createHash, randomBytes } from 'node:crypto';
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import type { ObjectFormat } from '../git/repository';
import { git, type GitOptions } from '../git/run';
import { syncFolder } from '../system/files';
import type { ObjectType } from './disk/loose';

// The layouts are git's gitformat-pack(5). One pack for a snapshot's new objects takes two files to create and to sync,
// where loose objects would take twenty.
const PREFIX = 'small-';
const TYPE_BITS = { tree: 2, blob: 3 };
const [PACK_SIGNATURE, INDEX_SIGNATURE, VERSION] = [0x5041434b, 0xff744f63, 2];

export interface NewObject {
  id: string;
  type: ObjectType;
  content: Buffer;
}

function words(values: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * 4);
  values.forEach((value, at) => bytes.writeUInt32BE(value, at * 4));
  return bytes;
}

function packed({ type, content }: NewObject): Buffer {
  const header = [(TYPE_BITS[type] << 4) | (content.length & 0x0f)];
  for (let rest = content.length >>> 4; rest > 0; rest >>>= 7) header.push((header.pop() ?? 0) | 0x80, rest & 0x7f);
  // Listings are mostly ids, which do not compress.
  return Buffer.concat([Buffer.from(header), deflateSync(content, { level: type === 'tree' ? 0 : 1, chunkSize: content.length + 128 })]);
}

function withChecksum(format: ObjectFormat, parts: Buffer[]): Buffer[] {
  const body = Buffer.concat(parts);
  return [body, createHash(format).update(body).digest()];
}

/** Returns the files that it made. Git sees the pack only once its index is in place. */
export function writeSmallPack(packDir: string, format: ObjectFormat, objects: NewObject[]): string[] {
  const sorted = objects.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const entries = sorted.map(packed);
  const header = words([PACK_SIGNATURE, VERSION, sorted.length]);
  const pack = withChecksum(format, [header, ...entries]);

  let offset = header.length;
  const offsets = entries.map(({ length }) => (offset += length) - length);
  const ids = sorted.map(({ id }) => Buffer.from(id, 'hex'));
  let below = 0;
  const fanOut = Array.from({ length: 256 }, (_, byte) => {
    while (ids[below]?.[0] === byte) below++;
    return below;
  });
  const tables = [
    words([INDEX_SIGNATURE, VERSION, ...fanOut]),
    Buffer.concat(ids),
    words(entries.map((entry) => crc32(entry))),
    words(offsets),
  ];
  const index = withChecksum(format, [...tables, ...pack.slice(1)]);

  const stem = join(packDir, PREFIX + randomBytes(8).toString('hex'));
  try {
    writeFileSync(`${stem}.pack`, Buffer.concat(pack));
    writeFileSync(`${stem}.tmp`, Buffer.concat(index));
    renameSync(`${stem}.tmp`, `${stem}.idx`);
  } catch (error) {
    for (const ending of ['pack', 'tmp']) rmSync(`${stem}.${ending}`, { force: true });
    throw error;
  }
  return [`${stem}.pack`, `${stem}.idx`];
}

export function smallPacksIn(packDir: string): string[] {
  return readdirSync(packDir).flatMap((name) => (name.startsWith(PREFIX) && name.endsWith('.idx') ? [name.slice(0, -'.idx'.length)] : []));
}

/** Git looks through packs one by one, so now and then the small ones become one. */
export async function mergeSmallPacks(packDir: string, options: GitOptions): Promise<void> {
  const stems = smallPacksIn(packDir);
  const input = stems.map((stem) => `${stem}.pack\n`).join('');
  await git(['pack-objects', '--quiet', '--stdin-packs', '--window=0', join(packDir, 'merged')], { ...options, input });
  await syncFolder(packDir);
  for (const stem of stems) for (const ending of ['idx', 'pack']) rmSync(join(packDir, `${stem}.${ending}`), { force: true });
}
