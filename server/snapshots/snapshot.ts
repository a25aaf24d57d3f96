import type { Skipped } from '../protocol/changesets';
import { diff, type Change } from './diff';
import { FOLDER } from './listing';
import type { Objects } from './objects';

export interface Snapshot {
  /** The git tree object of the files' raw bytes. */
  id: string;
  /** A second git tree object, with a blob that says why at each path that was ignored or skipped. */
  omitted: string;
}

/** Every other reason for an omission makes it a skipped path. */
export const IGNORED = 'ignored';

/** Whether the snapshot says nothing about the path: it, or a folder above it, was ignored or skipped. */
export async function isUnknown(objects: Objects, snapshot: Snapshot, path: string): Promise<boolean> {
  if (snapshot.omitted === objects.empty) return false;
  const marker = await objects.find(snapshot.omitted, path);
  return marker !== undefined && marker.mode !== FOLDER;
}

/** The top-most paths that a snapshot left out. */
export async function omissions(objects: Objects, snapshot: Snapshot): Promise<Skipped[]> {
  const markers = await diff(objects, objects.empty, snapshot.omitted);
  const reasons = new Map<string | undefined, string>();
  for (const { to } of markers) if (to && !reasons.has(to.id)) reasons.set(to.id, (await objects.read(to.id)).toString());
  return markers.map(({ path, to }) => ({ path, why: reasons.get(to?.id) ?? IGNORED }));
}

/** The changes from one snapshot to another, leaving alone every path that either does not know. */
export async function knownChanges(objects: Objects, from: Snapshot, to: Snapshot): Promise<Change[]> {
  const known: Change[] = [];
  for (const change of await diff(objects, from.id, to.id)) {
    const silent = !change.to ? to : !change.from ? from : undefined;
    if (!silent || !(await isUnknown(objects, silent, change.path))) known.push(change);
  }
  return known;
}
