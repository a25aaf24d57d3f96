import { copyFolders } from './copy';
import { hashFiles } from './hash';
import { packFiles } from './pack';
import { removeFolders } from './remove';
import { stampFolders } from './stamps';

/** Blocking disk work. Each takes a list and a setting that holds for all of it, and gives a result for each item. */
export const JOBS = { stampFolders, hashFiles, packFiles, copyFolders, removeFolders };

export type JobName = keyof typeof JOBS;

export interface JobRequest {
  name: JobName;
  items: unknown[];
  setting: unknown;
}

export type JobReply = { results: unknown[] } | { error: { message: string; code?: string; syscall?: string } };

export async function runJob({ name, items, setting }: JobRequest): Promise<unknown[]> {
  return JOBS[name](items as never, setting as never);
}
