import { paced } from '../../system/pace';
import { baseName, childPath } from '../../system/paths';
import type { Effort } from '../disk/pool';
import { CTIME, kindOf, SIZE } from '../disk/stamps';
import { FILE, FOLDER, type Entry } from '../listing';
import type { Store } from '../store';
import type { FolderState } from './state';
import { modeOf, type Unhashed, type Visit } from './survey';

const NOTHING_BELOW: ReadonlyMap<string, FolderState> = new Map();

export function settle({ visit, path, stamp }: Unhashed, id: string): void {
  visit.verdicts.set(baseName(path), { mode: modeOf(stamp), id });
}

/** Returns the paths that could not be read, which may be readable next time without any event. */
export async function hashInto(store: Store, root: string, unhashed: Unhashed[], effort: Effort): Promise<string[]> {
  const files = unhashed.map(({ path, stamp }) => ({ path, isLink: kindOf(stamp) === 'link', size: stamp[SIZE] ?? 0 }));
  const results = await store.putFiles(root, files, effort);
  const unread: string[] = [];
  unhashed.forEach((file, row) => {
    const result = results[row];
    if (typeof result === 'string') return settle(file, result);
    file.visit.verdicts.set(baseName(file.path), result);
    file.stamp[CTIME] = NaN;
    unread.push(file.path);
  });
  return unread;
}

type Edits = [string, Entry | undefined][];

const folderEntry = (id: string | undefined): Entry | undefined => (id ? { mode: FOLDER, id } : undefined);

/** Builds the new listings, deepest first. `visits` has each folder after its parent. `gone` lists folders that are no longer gone into. */
export async function assemble(store: Store, visits: Visit[]): Promise<{ state: FolderState; gone: string[] }> {
  const states = new Map<Visit, FolderState>();
  const markers = new Map<string, Entry>();
  const marker = (why: string): Entry | undefined => {
    if (!markers.has(why)) markers.set(why, { mode: FILE, id: store.putBlob(Buffer.from(why)) });
    return markers.get(why);
  };
  const gone: string[] = [];
  let state: FolderState | undefined;

  await paced(visits.toReversed(), async (visit) => {
    const { old } = visit;
    const [files, omitted]: [Edits, Edits] = [[], []];
    const below = new Map(old?.below);
    for (const [name, verdict] of visit.verdicts) {
      const inner = verdict && 'verdicts' in verdict ? states.get(verdict) : undefined;
      files.push([name, verdict && 'id' in verdict ? verdict : folderEntry(inner?.files)]);
      omitted.push([name, verdict && 'why' in verdict ? marker(verdict.why) : folderEntry(inner?.omitted)]);
      if (inner) below.set(name, inner);
      else if (below.delete(name)) gone.push(childPath(visit.path, name));
    }
    const { names, stamps } = visit.stamps.stamped;
    const listings = { files: await store.putListing(old?.files, files), omitted: await store.putListing(old?.omitted, omitted) };
    const rules = visit.verdicts.get('.gitignore');
    const omitsRules = visit.verdicts.has('.gitignore') ? rules && 'why' in rules : old?.omitsRules;
    state = { names, stamps, below: below.size > 0 ? below : NOTHING_BELOW, ...listings, ...(omitsRules && { omitsRules }) };
    states.set(visit, state);
    visit.verdicts.clear();
  });
  await store.save();
  if (!state) throw new Error('A capture visited no folder.');
  return { state, gone };
}
