import prettyBytes from 'pretty-bytes';
import { OffshootError } from '../../protocol/errors';
import type { Limits } from '../../protocol/projects';

const shown = (bytes: number): string => prettyBytes(bytes, { binary: true });

/** A folder is past a limit as a whole. `finding` says which, without the remedy. */
export class FolderTooLarge extends OffshootError {
  constructor(readonly finding: string) {
    super('LIMIT_EXCEEDED', `${finding}. Ignore some, or raise the limit.`);
  }
}

/** Counts the untracked files that one capture takes in. Tracked files have no limit. */
export class UntrackedBudget {
  private files = 0;
  private bytes = 0;

  constructor(
    private readonly root: string,
    private readonly limits: Limits,
  ) {}

  isTooLarge(size: number): boolean {
    return size > this.limits.untrackedFileBytes;
  }

  /** Returns why the file is skipped, if it is. Throws once the folder as a whole is past a limit. */
  charge(size: number): string | undefined {
    const { untrackedFileBytes, copyFiles, copyBytes } = this.limits;
    if (this.isTooLarge(size)) return `it is untracked and larger than ${shown(untrackedFileBytes)} (limits.untrackedFileBytes)`;
    this.bytes += size;
    const limit =
      ++this.files > copyFiles
        ? `${copyFiles} files (limits.copyFiles)`
        : this.bytes > copyBytes
          ? `${shown(copyBytes)} (limits.copyBytes)`
          : '';
    if (!limit) return undefined;
    throw new FolderTooLarge(`${this.root} holds more than ${limit} that git neither tracks nor ignores`);
  }
}
