import { randomBytes } from 'node:crypto';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join, parse } from 'node:path';
import { git } from '../git/run';
import { statIfPresent, syncFolder } from '../system/files';
import type { PackDraft } from './disk/pack';
import type { Objects } from './objects';

const PREFIX = 'small-';
/** An index goes before its pack, so that git never sees half of one. */
const ENDINGS = ['.idx', '.pack'];

/** Returns the pack's files. Git sees it only once its index is in place. */
export function placeSmallPack(packDir: string, { pack, index }: PackDraft): string[] {
  const stem = join(packDir, PREFIX + randomBytes(8).toString('hex'));
  try {
    renameSync(pack, `${stem}.pack`);
    renameSync(index, `${stem}.idx`);
  } catch (error) {
    for (const file of [`${stem}.pack`, pack, index]) rmSync(file, { force: true });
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
