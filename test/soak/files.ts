import { createHash } from 'node:crypto';
import { mkdirSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestorsOf } from '../../server/system/paths';
import { git, namesIn, picture } from './inspect';
import { diff, type Files } from './model';

/** The user's own file, which the ignore rules hide and reveal in turn. It may or may not be in a tree, but must never leave the checkout. */
export const PRIVATE = 'private/notes';
/** An ignored file of the agent's. */
export const AGENT_LOG = 'agent.log';

const isModelled = (path: string) => path !== PRIVATE && path !== AGENT_LOG;

export function writeOne(file: string, entry: string) {
  mkdirSync(dirname(file), { recursive: true });
  if (entry.startsWith('link')) symlinkSync(entry.slice(5), file);
  else writeFileSync(file, entry.slice(5), { mode: entry.startsWith('exec') ? 0o755 : 0o644 });
}

/** Changes a folder as a person would, and leaves no empty folder. */
export function rewrite(root: string, from: Files, to: Files) {
  const changes = diff(from, to);
  for (const { path } of changes.filter((change) => change.from)) {
    rmSync(join(root, path));
    for (const folder of ancestorsOf(path).reverse()) if (namesIn(join(root, folder)).length === 0) rmdirSync(join(root, folder));
  }
  for (const change of changes) if (change.to) writeOne(join(root, change.path), change.to);
}

export function filesIn(root: string): Files {
  const entryOf = (seen: string) =>
    seen.startsWith('->') ? `link ${seen.slice(3)}` : `${seen.startsWith('7') ? 'exec' : 'file'} ${seen.slice(4)}`;
  const files = Object.entries(picture(root)).filter(([path, seen]) => isModelled(path) && !/^\d+ \/$/.test(seen));
  return Object.fromEntries(files.map(([path, seen]) => [path, entryOf(seen)]));
}

/** Reads snapshots with git itself. */
export class SnapshotReader {
  private readonly texts = new Map<string, string>();
  private readonly read = new Map<string, Files>();

  constructor(private readonly store: string) {}

  learn(text: string) {
    this.texts.set(createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex'), text);
    return text;
  }

  filesOf(snapshot: string): Files {
    const kinds: Record<string, string> = { 100644: 'file', 100755: 'exec', 120000: 'link' };
    if (!this.read.has(snapshot)) {
      const rows = git(this.store, '--git-dir=.', 'ls-tree', '-r', snapshot)
        .split('\n')
        .filter(Boolean)
        .map((row) => row.split(/\s/));
      const files = rows.map(([mode, , id, path]) => [path!, `${kinds[mode!]} ${this.texts.get(id!)}`]);
      this.read.set(snapshot, Object.fromEntries(files.filter(([path]) => isModelled(path!))));
    }
    return this.read.get(snapshot)!;
  }
}
