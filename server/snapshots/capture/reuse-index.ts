import { readIndex } from '../../git/read-index';
import { inRepository, type Repository } from '../../git/repository';
import { git } from '../../git/run';
import { childPath, splitNul } from '../../system/paths';
import { paced } from '../../system/pace';
import { borrowObjects } from '../borrow';
import { kindOf, SIZE, statOf } from '../disk/stamps';
import type { Store } from '../store';
import { settle } from './assemble';
import type { Unhashed } from './survey';

/** Below this many files, hashing is quicker than the processes that this takes. */
export const WORTH_REUSING = 500;
const CONVERTED = ':(exclude,attr:!filter !ident !working-tree-encoding)';

/**
 * Takes ids from the repository's index where they provably are the files' raw bytes: a plain entry whose stat data still
 * matches, whose blob has the file's size (which rules out line-ending conversion), and that no attribute converts.
 * Returns the files that still need hashing.
 */
export async function reuseIndex(store: Store, repository: Repository, prefix: string, unhashed: Unhashed[]): Promise<Unhashed[]> {
  if (repository.format !== store.format) return unhashed;
  const [loaded, converted] = await Promise.all([
    readIndex(repository, store.objectsDir),
    git(['ls-files', '-z', '--', CONVERTED], inRepository(repository)).then((output) => new Set(splitNul(output))),
  ]);
  if (!loaded) return unhashed;
  const { index, writtenMs } = loaded;
  const entries = new Map(index.entries.map((entry) => [entry.path, entry]));

  const claimed = new Map<Unhashed, string>();
  await paced(unhashed, (file) => {
    const entry = entries.get(childPath(prefix, file.path));
    if (!entry || kindOf(file.stamp) !== 'file' || !index.isPlain(entry) || converted.has(entry.path)) return;
    if (index.matches(entry, statOf(file.stamp), writtenMs)) claimed.set(file, index.id(entry));
  });

  const sizes = await borrowObjects(store, repository, [...claimed.values()]);
  return unhashed.filter((file) => {
    const id = claimed.get(file);
    if (id === undefined || sizes.get(id) !== file.stamp[SIZE]) return true;
    settle(file, id);
    return false;
  });
}
