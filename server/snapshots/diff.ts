import { childPath } from '../system/paths';
import { FOLDER, type Entry } from './listing';
import type { Objects } from './objects';
import type { Store } from './store';

/** A file or link that differs. A side is undefined where there is none. */
export interface Change {
  path: string;
  from?: Entry;
  to?: Entry;
}

const asFile = (entry?: Entry): Entry | undefined => (entry?.mode === FOLDER ? undefined : entry);
const asFolder = (entry?: Entry): string | undefined => (entry?.mode === FOLDER ? entry.id : undefined);

/** The changed paths, sorted. Only folders that differ are read. */
export async function diff(objects: Objects, from: string, to: string): Promise<Change[]> {
  const changes: Change[] = [];
  const compare = async (folder: string, fromId?: string, toId?: string): Promise<void> => {
    const [before, after] = await Promise.all([objects.listing(fromId), objects.listing(toId)]);
    const below: Promise<void>[] = [];
    for (const name of before.differences(after)) {
      const [path, a, b] = [childPath(folder, name), before.get(name), after.get(name)];
      if (asFile(a) ?? asFile(b)) changes.push({ path, from: asFile(a), to: asFile(b) });
      if (asFolder(a) ?? asFolder(b)) below.push(compare(path, asFolder(a), asFolder(b)));
    }
    await Promise.all(below);
  };
  if (from !== to) await compare('', from, to);
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function reversed({ path, from, to }: Change): Change {
  return { path, from: to, to: from };
}

type Edit = Pick<Change, 'path' | 'to'>;

/** A snapshot with these paths set or removed. A file that is set replaces a folder in its way, and the reverse. */
export async function withChanges(store: Store, root: string, changes: Edit[]): Promise<string> {
  const rewrite = async (id: string | undefined, edits: Edit[]): Promise<string | undefined> => {
    const listing = await store.listing(id);
    const entries = new Map<string, Entry | undefined>();
    const below = new Map<string, Edit[]>();
    for (const { path, to } of edits) {
      const slash = path.indexOf('/');
      if (slash >= 0) {
        const name = path.slice(0, slash);
        if (!below.has(name)) below.set(name, []);
        below.get(name)?.push({ path: path.slice(slash + 1), to });
      } else if (to ?? asFile(listing.get(path))) entries.set(path, to);
    }
    await Promise.all(
      [...below].map(async ([name, inner]) => {
        const before = entries.has(name) ? undefined : asFolder(listing.get(name));
        const after = await rewrite(before, inner);
        if (after ?? before) entries.set(name, after ? { mode: FOLDER, id: after } : undefined);
      }),
    );
    return store.putListing(id, entries);
  };
  if (changes.length === 0) return root;
  const id = await rewrite(root, changes);
  await store.save();
  return id ?? store.empty;
}
