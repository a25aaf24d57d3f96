import { createHash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { crc32, deflateSync } from 'node:zlib';
import type { ObjectFormat } from '../../git/repository';
import { hashFiles, type FileToHash, type Hashed } from './hash';
import { objectId, temporaryPath, type ObjectType } from './loose';

// The layouts are git's gitformat-pack(5). One pack for a snapshot's new objects takes two files to create and to sync,
// where loose objects would take twenty.
const TYPE_BITS = { tree: 2, blob: 3 };
const [PACK_SIGNATURE, INDEX_SIGNATURE, VERSION] = [0x5041434b, 0xff744f63, 2];

export interface NewObject {
  id: string;
  type: ObjectType;
  content: Buffer;
}

/** A pack's two files, under temporary names. */
export interface PackDraft {
  pack: string;
  index: string;
  bytes: number;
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

export function draftPack(objectsDir: string, format: ObjectFormat, objects: NewObject[]): PackDraft {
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

  const draft = { pack: temporaryPath(objectsDir), index: temporaryPath(objectsDir), bytes: offset };
  try {
    writeFileSync(draft.pack, Buffer.concat(pack));
    writeFileSync(draft.index, Buffer.concat(index));
  } catch (error) {
    for (const file of [draft.pack, draft.index]) rmSync(file, { force: true });
    throw error;
  }
  return draft;
}

/** Stores each group of files as one pack. A large file is streamed into a loose object instead. */
export async function packFiles(
  groups: FileToHash[][],
  target: { root: string; format: ObjectFormat; objectsDir: string },
): Promise<{ hashed: Hashed[]; loose: boolean[]; draft?: PackDraft }[]> {
  const results = [];
  for (const files of groups) {
    const objects = new Map<Hashed, NewObject>();
    const keep = (content: Buffer): string => {
      const id = objectId(target.format, 'blob', content);
      objects.set(id, { id, type: 'blob', content });
      return id;
    };
    const hashed = await hashFiles(files, { ...target, keep });
    const draft = objects.size > 0 ? draftPack(target.objectsDir, target.format, [...objects.values()]) : undefined;
    results.push({ hashed, loose: hashed.map((id) => !objects.has(id)), draft });
  }
  return results;
}
