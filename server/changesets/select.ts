import type { ChangesetFile } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import type { Change } from '../snapshots/diff';
import { ancestorsOf, nameSome } from '../system/paths';
import { Selection } from '../threads/choose';
import type { OpenThread } from '../threads/open';
import { filesOf, stage, type Staged } from './changeset';
import { assertAsSeen, assertNotHeld, type Consent } from './guards';

export interface Choice extends Consent {
  files?: string[];
  expect?: string;
}

export interface Chosen {
  staged: Staged;
  files: ChangesetFile[];
  changes: Change[];
  /** How many files that are not held stay behind. */
  remaining: number;
}

/** The part of the changeset that a person means. A held file counts only when it is itself named; a rename goes whole. */
export async function choose(open: OpenThread, choice: Choice, verb: string): Promise<Chosen> {
  const { thread } = open;
  assertNotHeld(thread, choice);
  const staged = await stage(open);
  assertAsSeen(choice.expect, staged.token, 'The changeset');
  const all = await filesOf(open, staged);
  const selection = choice.files && new Selection(choice.files, [thread.root, thread.facts.checkout]);
  const known = new Set(selection && staged.changes.flatMap(({ path }) => ['', path, ...ancestorsOf(path)]));
  await selection?.assertEach((path) => known.has(path), 'the changeset');
  const isChosen = ({ held }: ChangesetFile, path: string): boolean =>
    held ? Boolean(selection?.names(path)) : (selection?.covers(path) ?? true);
  const files = all.filter((file) => isChosen(file, file.path) || isChosen(file, file.oldPath ?? file.path));
  if (files.length === 0) {
    const hint = all.length > 0 ? ` These count only when chosen by name: ${nameSome([...staged.held.keys()])}.` : '';
    throw new OffshootError('NOTHING_TO_DO', `"${thread.facts.title}" has nothing to ${verb}.${hint}`);
  }
  const paths = new Set(files.flatMap(({ path, oldPath }) => [path, oldPath]));
  const remaining = all.filter(({ path, held }) => !held && !paths.has(path)).length;
  return { staged, files, changes: staged.changes.filter(({ path }) => paths.has(path)), remaining };
}

/** Work with an open conflict, or that takes back the user's own, does not leave the thread unnoticed. */
export function assertFitToLeave({ thread }: OpenThread, { files }: Chosen, { allow }: Consent): void {
  const unresolved = thread.facts.conflicts.map(({ path }) => path);
  if (unresolved.length > 0) {
    throw new OffshootError('UNRESOLVED_CONFLICTS', `An update left conflicts in the tree: ${nameSome(unresolved)}. Resolve them first.`, {
      paths: unresolved,
    });
  }
  const paths = files.filter(({ undoesWork }) => undoesWork).map(({ path }) => path);
  if (paths.length > 0 && !allow?.includes('WOULD_UNDO_WORK')) {
    throw new OffshootError(
      'WOULD_UNDO_WORK',
      `This would undo uncommitted work of yours in ${nameSome(paths)}. Drop those files, or confirm it.`,
      { paths },
    );
  }
}

export function countFiles(files: unknown[]): string {
  return files.length === 1 ? '1 file' : `${files.length} files`;
}
