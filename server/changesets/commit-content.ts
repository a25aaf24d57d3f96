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
import { isCheckoutOf, type Commit } from '../trees/committed';

const hasCrlf = (content: Buffer): boolean => content.includes('\r\n');

/** The thread's change, made to the committed version of a file that the user has uncommitted edits in. */
async function withoutCarriedEdits({ store }: OpenThread, repository: Placed, commit: Commit, committed: Entry, { path, from, to }: Change): Promise<Entry | undefined> {
  if (!from || !to || [committed, from, to].some(({ mode }) => mode === LINK)) return undefined;
  const [base, theirs] = await Promise.all([readText(store, from.id), readText(store, to.id)]);
  if (!base || !theirs) return undefined;
  const filtered = await git(['cat-file', '--filters', `--path=${childPath(repository.prefix, path)}`, committed.id], inRepository(repository));
  if (filtered.equals(base)) return to;
  // The user's copy may have other line endings than a fresh checkout would give it.
  const ours = hasCrlf(filtered) === hasCrlf(base) ? filtered : hasCrlf(base) ? Buffer.from(filtered.toString('latin1').replaceAll('\n', '\r\n'), 'latin1') : await commit.objects.read(committed.id);
  if ([ours, base, theirs].some(isBinary)) return undefined;
  const { content, clean } = await mergeContents(store, ours, base, theirs);
  return clean ? { ...to, id: store.putBlob(content) } : undefined;
}

/** What each changed path must hold, as working-file bytes, for a commit of the changeset alone. */
export async function contentToCommit(open: OpenThread, repository: Placed, commit: Commit, changes: Change[]): Promise<Pick<Change, 'path' | 'to'>[]> {
  const { checkout } = open;
  const [overlapping, nested]: [string[], string[]] = [[], []];
  const content: Pick<Change, 'path' | 'to'>[] = [];
  await inParallel(changes, 4, async (change) => {
    const { path, from, to } = change;
    const committed = await commit.file(path);
    if (committed === 'submodule' || ancestorsOf(path).some((folder) => statIfPresent(onDisk(checkout.root, `${folder}/.git`)))) return nested.push(path);
    const isClean = await isCheckoutOf(checkout, from, committed);
    const entry = isClean ? to : committed && (await withoutCarriedEdits(open, repository, commit, committed, change));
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
  throw new OffshootError('CANNOT_COMMIT', `Nothing was committed. ${reasons.filter(Boolean).join(' ')} Land them instead, or choose the other files.`, { paths: [...overlapping, ...nested] });
}
