import { createHash } from 'node:crypto';
import { inRepository } from '../git/repository';
import { git } from '../git/run';
import { isRefusal } from '../protocol/errors';
import { TEXT_BYTES } from '../snapshots/describe';
import { FOLDER, LINK, SUBMODULE, type Entry } from '../snapshots/listing';
import type { Objects } from '../snapshots/objects';
import { childPath } from '../system/paths';
import type { Checkout } from './checkout';

const LFS_POINTER = /^version https:\/\/git-lfs\.\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n/;

export const withLf = (content: Buffer): string => content.toString('latin1').replaceAll('\r\n', '\n');

/** The user's gc can take an object away at any moment. */
const ifPruned = (error: unknown): Promise<never> | undefined => (isRefusal(error, 'NOT_FOUND') ? undefined : Promise.reject(error));

/** One commit of the user's repository, to hold snapshots against. */
export class Commit {
  private constructor(
    private readonly checkout: Checkout,
    readonly objects: Objects,
    private readonly root: string,
  ) {}

  /** Undefined when there is no such commit, or no longer. */
  static async open(checkout: Checkout, id: string | null): Promise<Commit | undefined> {
    const { committed } = checkout;
    try {
      return id && committed ? new Commit(checkout, committed, await committed.rootOf(id)) : undefined;
    } catch (error) {
      if (isRefusal(error, 'NOT_FOUND')) return undefined;
      throw error;
    }
  }

  /** The commit's file at a path of the checkout. */
  async file(path: string): Promise<Entry | 'submodule' | undefined> {
    const entry = await this.objects.find(this.root, childPath(this.checkout.repository?.prefix ?? '', path)).catch(ifPruned);
    if (entry?.mode === SUBMODULE) return 'submodule';
    return entry?.above || entry?.mode === FOLDER ? undefined : entry;
  }

  /** Whether a snapshot of the checkout holds uncommitted work. */
  async differsFrom(snapshot: string): Promise<boolean> {
    const { checkout, objects } = this;
    const { repository, project, folder } = checkout;
    const top = repository?.prefix ? (await objects.find(this.root, repository.prefix))?.id : this.root;
    let compared = 0;
    const pending: [string, string | undefined, string | undefined][] = [['', top, snapshot]];
    for (const [path, committedId, rawId] of pending) {
      const [committed, raw] = await Promise.all([objects.listing(committedId), project.store.listing(rawId)]);
      for (const name of new Set([...committed.keys(), ...raw.keys()])) {
        const [a, b] = [committed.get(name), raw.get(name)];
        if (a?.id === b?.id || a?.mode === SUBMODULE || (!b && folder.isLeftOutBySparseCheckout(childPath(path, name)))) continue;
        if (a?.mode === FOLDER && (b?.mode ?? FOLDER) === FOLDER) pending.push([childPath(path, name), a.id, b?.id]);
        else if (b?.mode === FOLDER || a?.mode === FOLDER || !(await isCheckoutOf(checkout, b, a))) return true;
        // When every file is converted, git's stat data answers much sooner.
        else if (++compared > 50 && repository)
          return (await git(['status', '--porcelain', '--', repository.prefix || '.'], inRepository(repository))).length > 0;
      }
    }
    return false;
  }
}

/** Whether raw bytes in the store are what checking out a committed blob gives: the same but for line endings or Git LFS. */
export async function isCheckoutOf(checkout: Checkout, raw: Entry | undefined, committed: Entry | undefined): Promise<boolean> {
  if (!raw || !committed || raw.id === committed.id) return raw?.id === committed?.id;
  if (raw.mode === LINK) return false;
  const { store } = checkout.project;
  const blob = await checkout.committed?.readIfSmall(committed.id, TEXT_BYTES).catch(ifPruned);
  if (!blob) return false;
  const pointer = blob.length < 1024 ? LFS_POINTER.exec(blob.toString('latin1'))?.[1] : undefined;
  if (pointer) {
    const hash = createHash('sha256');
    await store.stream(raw.id, (chunk) => hash.update(chunk));
    return hash.digest('hex') === pointer;
  }
  const content = await store.readIfSmall(raw.id, 2 * blob.length);
  return content !== undefined && withLf(content) === withLf(blob);
}
