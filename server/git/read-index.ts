import { open, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isAbsent, randomId } from '../system/files';
import { IndexFile } from './index-file';
import { inRepository, type Repository } from './repository';
import { git } from './run';

export interface LoadedIndex {
  index: IndexFile;
  writtenMs: number;
}

/** Writes a plain index, and leaves nothing in the repository. */
export const PLAIN_INDEX = ['-c', 'core.splitIndex=false', '-c', 'index.sparse=false', '-c', 'core.untrackedCache=false'];

/** The repository's index with every file listed, or undefined when it has none. `scratch` is a folder for a temporary file. */
export async function readIndex(repository: Repository, scratch: string): Promise<LoadedIndex | undefined> {
  const file = await open(join(repository.gitDir, 'index')).catch((error: unknown) =>
    isAbsent(error) ? undefined : Promise.reject(error),
  );
  if (!file) return undefined;
  const [{ mtimeMs: writtenMs }, bytes] = await Promise.all([file.stat(), file.readFile()]).finally(() => file.close());
  const index = new IndexFile(bytes, repository.format);
  if (index.isComplete) return { index, writtenMs };

  const copy = join(scratch, `tmp_index_${randomId()}`);
  try {
    await writeFile(copy, bytes);
    await git([...PLAIN_INDEX, 'update-index', '--force-write-index'], inRepository(repository, { GIT_INDEX_FILE: copy }));
    return { index: new IndexFile(await readFile(copy), repository.format), writtenMs };
  } finally {
    await rm(copy, { force: true });
  }
}
