// What Offshoot should do to files, as pure functions.

/** By path: "file TEXT", "exec TEXT" or "link TARGET". No text is ever written twice, so two edits of a path always conflict. */
export type Files = Record<string, string>;

export interface Change {
  path: string;
  from?: string;
  to?: string;
}

/** A thread's files and its base, as a snapshot records them. */
export interface Version {
  files: Files;
  base: Files;
}

export const isBelow = (folder: string, path: string) => path.startsWith(`${folder}/`);
export const reversed = ({ path, from, to }: Change): Change => ({ path, from: to, to: from });

export function diff(from: Files, to: Files): Change[] {
  const paths = [...new Set([...Object.keys(from), ...Object.keys(to)])].sort();
  return paths.filter((path) => from[path] !== to[path]).map((path) => ({ path, from: from[path], to: to[path] }));
}

/** A file that is set replaces whatever is in its way. */
export function changed(files: Files, changes: Pick<Change, 'path' | 'to'>[]): Files {
  const isReplaced = (old: string) => changes.some(({ path, to }) => old === path || (to && (isBelow(old, path) || isBelow(path, old))));
  return Object.fromEntries([
    ...Object.entries(files).filter(([path]) => !isReplaced(path)),
    ...changes.flatMap(({ path, to }) => (to ? [[path, to]] : [])),
  ]);
}

/** Whether anything at or around the changed paths is neither as it was nor as it is to be. */
export function conflicts(files: Files, changes: Change[]): boolean {
  const staying = Object.keys(files).filter((path) => !changes.some((change) => change.path === path && !change.to));
  return changes.some(({ path, from, to }) => {
    if (from && Object.keys(files).some((other) => isBelow(path, other))) return true;
    if (to && staying.some((other) => isBelow(other, path) || isBelow(path, other))) return true;
    return files[path] !== from && files[path] !== to;
  });
}

/** Update from Checkout, with each conflict resolved for the thread's side. */
export function merged({ files, base }: Version, checkout: Files): { version: Version; unresolved: string[] } {
  const own = diff(base, files).filter(({ to }) => to);
  const incoming = diff(base, checkout).filter(({ path, to }) => files[path] !== to);
  const clashes = ({ path, from, to }: Change) =>
    files[path] !== from || (to && own.some((mine) => isBelow(mine.path, path) || isBelow(path, mine.path)));
  return {
    version: {
      files: changed(
        files,
        incoming.filter((change) => !clashes(change)),
      ),
      base: checkout,
    },
    unresolved: incoming.filter(clashes).map(({ path }) => path),
  };
}
