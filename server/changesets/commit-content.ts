import { inRepository } from '../git/repository';
import { git } from '../git/run';
import type { ChangesetFile } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import { isBinary, readText } from '../snapshots/describe';
import type { Change } from '../snapshots/diff';
import { LINK, type Entry } from '../snapshots/listing';
import { mergeContents } from '../snapshots/merge';
import { statIfPresent } from '../system/files';
import { inParallel } from '../system/pace';
import { ancestorsOf, childPath, nameSome, onDisk } from '../system/paths';
import type { OpenThread } from '../threads/open';
import { isCheckoutOf, withLf, type Commit } from '../trees/committed';
import { requireRepository } from './branches';

/** What a path must hold, as working-file bytes. */
export type Content = Pick<Change, 'path' | 'to'>;

const hasCrlf = (content: Buffer): boolean => content.includes('\r\n');

/** The user's copy may have other line endings than a fresh checkout would give it. */
function withEndingsOf(model: Buffer, content: Buffer): Buffer {
  if (hasCrlf(model) === hasCrlf(content)) return content;
  return Buffer.from(withLf(content).replaceAll('\n', hasCrlf(model) ? '\r\n' : '\n'), 'latin1');
}

/** The thread's change, made to the committed version of a file that the user has uncommitted edits in. */
async function withoutCarriedEdits({ store }: OpenThread, committed: Buffer, base: Buffer, to: Entry): Promise<Entry | undefined> {
  const theirs = await readText(store, to.id);
  if (!theirs || [committed, base, theirs].some(isBinary)) return undefined;
  const { content, clean } = await mergeContents(store, withEndingsOf(base, committed), base, theirs);
  return clean ? { ...to, id: store.putBlob(content) } : undefined;
}

/** Undefined when the change cannot be told apart from the user's uncommitted work. */
async function ownChange(
  open: OpenThread,
  committed: Entry | undefined,
  change: Change,
  undoesWork: boolean,
): Promise<Content | undefined> {
  const { store, checkout } = open;
  const { path, from, to } = change;
  if (await isCheckoutOf(checkout, from, committed)) return change;
  const base = from && (await readText(store, from.id));
  if (!base || !committed || [committed.mode, from.mode].includes(LINK)) return undefined;
  // A smudge filter also makes a file differ from its blob.
  const repository = requireRepository(open);
  const smudged = await git(
    ['cat-file', '--filters', `--path=${childPath(repository.prefix, path)}`, committed.id],
    inRepository(repository),
  );
  if (smudged.equals(base)) return change;
  const merged = to && to.mode !== LINK && !undoesWork ? await withoutCarriedEdits(open, smudged, base, to) : undefined;
  return merged && { path, to: merged };
}

/** An executable bit that the thread did not change stays as it was committed. */
function withCommittedMode({ path, to }: Content, from: Entry | undefined, committed: Entry | undefined): Content {
  const keepsMode = to && committed && from?.mode === to.mode && ![committed.mode, to.mode].includes(LINK);
  return { path, to: keepsMode ? { ...to, mode: committed.mode } : to };
}

function refuse(overlapping: string[], nested: string[]): never {
  const sentences = [
    'Nothing was committed.',
    overlapping.length > 0 && `The changes to ${nameSome(overlapping)} overlap uncommitted work of yours.`,
    nested.length > 0 && `These lie in a submodule or a nested repository: ${nameSome(nested)}.`,
    'Land them instead, or choose the other files.',
  ];
  throw new OffshootError('CANNOT_COMMIT', sentences.filter(Boolean).join(' '), { paths: [...overlapping, ...nested] });
}

/** The content for a commit of these changes alone. `files` has their flags. */
export async function contentToCommit(open: OpenThread, commit: Commit, changes: Change[], files: ChangesetFile[]): Promise<Content[]> {
  const undoing = new Set(files.filter(({ undoesWork }) => undoesWork).map(({ path }) => path));
  const overlapping: string[] = [];
  const nested: string[] = [];
  const content: Content[] = [];
  await inParallel(changes, 4, async (change) => {
    const { path, from } = change;
    const committed = await commit.file(path);
    const isNested = ancestorsOf(path).some((folder) => statIfPresent(onDisk(open.checkout.root, `${folder}/.git`)));
    if (committed === 'submodule' || isNested) return nested.push(path);
    const own = await ownChange(open, committed, change, undoing.has(path));
    return own ? content.push(withCommittedMode(own, from, committed)) : overlapping.push(path);
  });
  return overlapping.length + nested.length === 0 ? content : refuse(overlapping.sort(), nested.sort());
}
