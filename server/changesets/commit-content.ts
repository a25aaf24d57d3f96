import { inRepository } from '../git/repository';
import { git } from '../git/run';
import { OffshootError } from '../protocol/errors';
import { isBinary, readText } from '../snapshots/describe';
import type { Change } from '../snapshots/diff';
import { EXECUTABLE, FILE, LINK, type Entry } from '../snapshots/listing';
import { mergeContents } from '../snapshots/merge';
import { statIfPresent } from '../system/files';
import { inParallel } from '../system/pace';
import { ancestorsOf, childPath, nameSome, onDisk } from '../system/paths';
import type { OpenThread } from '../threads/open';
import type { Placed } from '../trees/checkout';
import { isCheckoutOf, withLf, type Commit } from '../trees/committed';

/** What a path must hold, as working-file bytes. */
export type Content = Pick<Change, 'path' | 'to'>;

const hasCrlf = (content: Buffer): boolean => content.includes('\r\n');

/** The user's copy may have other line endings than a fresh checkout would give it. */
function withEndingsOf(model: Buffer, content: Buffer): Buffer {
  if (hasCrlf(model) === hasCrlf(content)) return content;
  return Buffer.from(withLf(content).replaceAll('\n', hasCrlf(model) ? '\r\n' : '\n'), 'latin1');
}

/** The thread's change, made to the committed version of a file that the user has uncommitted edits in. */
async function withoutCarriedEdits(
  { store }: OpenThread,
  repository: Placed,
  committed: Entry,
  { path, from, to }: Change,
): Promise<Entry | undefined> {
  if (!from || !to || [committed, from, to].some(({ mode }) => mode === LINK)) return undefined;
  const [base, theirs] = await Promise.all([readText(store, from.id), readText(store, to.id)]);
  if (!base || !theirs) return undefined;
  const filtered = await git(
    ['cat-file', '--filters', `--path=${childPath(repository.prefix, path)}`, committed.id],
    inRepository(repository),
  );
  if (filtered.equals(base)) return to;
  const ours = withEndingsOf(base, filtered);
  if ([ours, base, theirs].some(isBinary)) return undefined;
  const { content, clean } = await mergeContents(store, ours, base, theirs);
  return clean ? { ...to, id: store.putBlob(content) } : undefined;
}

/** The content for a commit of the changeset alone. */
export async function contentToCommit(open: OpenThread, repository: Placed, commit: Commit, changes: Change[]): Promise<Content[]> {
  const { checkout } = open;
  const overlapping: string[] = [];
  const nested: string[] = [];
  const content: Content[] = [];
  await inParallel(changes, 4, async (change) => {
    const { path, from, to } = change;
    const committed = await commit.file(path);
    const isNested = ancestorsOf(path).some((folder) => statIfPresent(onDisk(checkout.root, `${folder}/.git`)));
    if (committed === 'submodule' || isNested) return nested.push(path);
    const isClean = await isCheckoutOf(checkout, from, committed);
    const entry = isClean ? to : committed && (await withoutCarriedEdits(open, repository, committed, change));
    if (!isClean && !entry) return overlapping.push(path);
    // An executable bit that the thread did not change stays as it was committed.
    const keepsMode = entry && committed && from?.mode === entry.mode && [FILE, EXECUTABLE].includes(committed.mode) && entry.mode !== LINK;
    return content.push({ path, to: keepsMode ? { ...entry, mode: committed.mode } : entry });
  });
  if (overlapping.length + nested.length === 0) return content;
  const reasons = [
    overlapping.length > 0 && `The changes to ${nameSome(overlapping.sort())} overlap uncommitted work of yours.`,
    nested.length > 0 && `These lie in a submodule or a nested repository: ${nameSome(nested.sort())}.`,
  ];
  throw new OffshootError(
    'CANNOT_COMMIT',
    `Nothing was committed. ${reasons.filter(Boolean).join(' ')} Land them instead, or choose the other files.`,
    { paths: [...overlapping, ...nested] },
  );
}
