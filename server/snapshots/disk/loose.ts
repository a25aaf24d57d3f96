import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import type { ObjectFormat } from '../../git/repository';
import { isAbsent } from '../../system/files';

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
