import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import { deflateSync } from 'node:zlib';
import type { ObjectFormat } from '../../git/repository';
import { isAbsent, statIfPresent } from '../../system/files';

export type ObjectType = 'blob' | 'tree';

export function objectHeader(type: ObjectType, size: number): Buffer {
  return Buffer.from(`${type} ${size}\0`);
}

export function objectId(format: ObjectFormat, type: ObjectType, content: Buffer): string {
  return createHash(format).update(objectHeader(type, content.length)).update(content).digest('hex');
}

export function loosePath(objectsDir: string, id: string): string {
  return `${objectsDir}/${id.slice(0, 2)}/${id.slice(2)}`;
}

let written = 0;

export function temporaryPath(objectsDir: string): string {
  return `${objectsDir}/tmp_${process.pid}_${threadId}_${written++}`;
}

/** Calls `place` with the object's path, making its folder when that is missing. */
export function placeLoose(objectsDir: string, id: string, place: (path: string) => void): void {
  const path = loosePath(objectsDir, id);
  try {
    place(path);
  } catch (error) {
    if (!isAbsent(error)) throw error;
    mkdirSync(`${objectsDir}/${id.slice(0, 2)}`, { recursive: true });
    place(path);
  }
}

/** Writes a blob as git would, without the cost of a process. An empty file is what a power cut leaves, so it is replaced. */
export function writeLoose(objectsDir: string, id: string, content: Buffer): void {
  if (statIfPresent(loosePath(objectsDir, id))?.size) return;
  const temporary = temporaryPath(objectsDir);
  const packed = deflateSync(Buffer.concat([objectHeader('blob', content.length), content]), { level: 1 });
  try {
    writeFileSync(temporary, packed);
    placeLoose(objectsDir, id, (path) => renameSync(temporary, path));
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
