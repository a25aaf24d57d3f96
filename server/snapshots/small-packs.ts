import { createHash, randomBytes } from 'node:crypto';
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import type { ObjectFormat } from '../git/repository';
import { git } from '../git/run';
import { statIfPresent, syncFolder } from '../system/files';
import { temporaryPath, type ObjectType } from './disk/loose';
import type { Objects } from './objects';

// The layouts are git's gitformat-pack(5). One pack for a snapshot's new objects takes two files to create and to sync,
// where loose objects would take twenty.
const PREFIX = 'small-';
/** An index goes before its pack, so that git never sees half of one. */
const ENDINGS = ['.idx', '.pack'];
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
  const draft = temporaryPath(packDir);
  try {
    writeFileSync(`${stem}.pack`, Buffer.concat(pack));
    writeFileSync(draft, Buffer.concat(index));
    renameSync(draft, `${stem}.idx`);
  } catch (error) {
    for (const file of [`${stem}.pack`, draft]) rmSync(file, { force: true });
    throw error;
  }
  return [`${stem}.pack`, `${stem}.idx`];
}

function smallPacksIn(packDir: string): string[] {
  return [...new Set(readdirSync(packDir).flatMap((name) => (name.startsWith(PREFIX) ? [parse(name).name] : [])))];
}

function removePack(packDir: string, stem: string): void {
  for (const ending of ENDINGS) rmSync(join(packDir, stem + ending), { force: true });
}

/** Counts the small packs. One that a crash tore is removed, or git would stumble over it at every merge. */
export function checkSmallPacks(packDir: string): number {
  return smallPacksIn(packDir).filter((stem) => {
    const isTorn = ENDINGS.some((ending) => !statIfPresent(join(packDir, stem + ending))?.size);
    if (isTorn) removePack(packDir, stem);
    return !isTorn;
  }).length;
}

/** Git looks through packs one by one, so now and then the small ones become one. */
export async function mergeSmallPacks(packDir: string, objects: Objects): Promise<void> {
  const stems = smallPacksIn(packDir);
  const input = stems.map((stem) => `${stem}.pack\n`).join('');
  await git(['pack-objects', '--quiet', '--stdin-packs', '--window=0', join(packDir, 'merged')], { ...objects.git, input });
  await syncFolder(packDir);
  await objects.rest();
  for (const stem of stems) removePack(packDir, stem);
}
