import { childPath } from '../../system/paths';
import type { Stamped } from '../disk/stamps';

/** What a capture saw of one folder. It is never changed, so a capture that fails leaves the last one whole. */
export interface FolderState extends Stamped {
  /** The folders in it that the snapshot goes into. */
  below: ReadonlyMap<string, FolderState>;
  /** Its listing in each half of the snapshot; undefined when that is empty. */
  files: string | undefined;
  omitted: string | undefined;
  /** Its `.gitignore` is left out of the snapshot, though its rules hold. */
  omitsRules?: boolean;
}

export function* allFolders(state: FolderState, path = ''): Generator<[string, FolderState]> {
  yield [path, state];
  for (const [name, inner] of state.below) yield* allFolders(inner, childPath(path, name));
}

/** What must be looked at again, as a tree of names. */
export class Suspects {
  readonly below = new Map<string, Suspects>();
  /** It had an event or a new stamp: a file is hashed, and a folder is listed all the way down. */
  changed = false;
  /** Whether it belongs in a snapshot may have changed. */
  rejudge = false;
  /** The ignore rules for all below it changed. */
  newRules = false;

  get isEmpty(): boolean {
    return this.below.size === 0 && !this.changed && !this.newRules;
  }

  at(path: string): Suspects {
    return path ? path.split('/').reduce<Suspects>((node, name) => node.child(name), this) : this;
  }

  /** A folder is ignored as a whole only while nothing in it is tracked, so the folders above are judged again too. */
  trackingChanged(path: string): void {
    path.split('/').reduce<Suspects>((node, name) => Object.assign(node.child(name), { rejudge: true }), this);
  }

  private child(name: string): Suspects {
    let child = this.below.get(name);
    if (!child) this.below.set(name, (child = new Suspects()));
    return child;
  }
}
