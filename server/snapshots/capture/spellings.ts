import { statIfPresent } from '../../system/files';
import { childPath, onDisk } from '../../system/paths';
import { namesIfReadable } from '../disk/stamps';

// Some disks answer to a name in any case or Unicode form. Only a folder's list of names says how one is really spelled.

export const folded = (path: string): string => path.normalize().toUpperCase().toLowerCase();

/** One folder's names, as it lists them. */
export class ListedNames {
  private readonly names: Set<string>;
  private byFolded?: Map<string, string>;

  constructor(root: string, folder: string) {
    this.names = new Set(namesIfReadable(onDisk(root, folder)));
  }

  /** For a name that the disk answers to. */
  spellingOf(name: string): string {
    if (this.names.has(name)) return name;
    this.byFolded ??= new Map([...this.names].map((listed) => [folded(listed), listed]));
    return this.byFolded.get(folded(name)) ?? name;
  }
}

/** How paths are spelled on the disk, for as long as nothing there changes. */
export class Spellings {
  private readonly lists = new Map<string, ListedNames>();
  private readonly caseSensitive = new Set<string>();

  constructor(private readonly root: string) {}

  /** For a path that the disk answers to. */
  of(path: string): string {
    return path.split('/').reduce((folder, name) => childPath(folder, this.nameIn(folder, name)), '');
  }

  private nameIn(folder: string, name: string): string {
    if (!this.lists.has(folder) && this.hasOneSpelling(folder, name)) return name;
    const list = this.lists.get(folder) ?? new ListedNames(this.root, folder);
    this.lists.set(folder, list);
    return list.spellingOf(name);
  }

  /** One `lstat` spares listing a folder that tells case apart. It may still take Unicode forms for the same. */
  private hasOneSpelling(folder: string, name: string): boolean {
    if (Buffer.byteLength(name) !== name.length) return false;
    const otherCase = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
    if (otherCase === name || this.caseSensitive.has(folder)) return true;
    if (statIfPresent(onDisk(this.root, childPath(folder, otherCase)))) return false;
    this.caseSensitive.add(folder);
    return true;
  }
}
