import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { NewThread } from '../protocol/requests';
import { FolderTooLarge } from '../snapshots/capture/limits';
import type { Effort } from '../snapshots/disk/pool';
import { IGNORED, omissions, type Snapshot } from '../snapshots/snapshot';
import { randomId } from '../system/files';
import { nameSome } from '../system/paths';
import type { Context } from '../threads/context';
import type { Base, Change, Work } from '../threads/log';
import { skippedIn } from '../threads/open';
import type { Thread } from '../threads/thread';
import type { Checkout } from '../trees/checkout';
import { layoutFor } from '../trees/tree';
import { bringToLife, type Newborn } from './birth';
import { chosen, mentionedIn, namedPaths, titleFrom } from './request';

const UNTITLED = 'New thread';
const NO_WORK = {
  conflicts: [],
  cleared: [],
  wasReset: false,
  revealed: [],
  setupChanges: [],
  mark: null,
  untold: [],
} satisfies Partial<Work>;

/** The checkout's snapshot: whole or, where it is too large for that, of the files that the request names. */
async function cut(
  checkout: Checkout,
  { files = [], text = '' }: NewThread,
  effort: Effort,
): Promise<{ snapshot: Snapshot; named: string[] | null }> {
  let why = checkout.whyTooLarge;
  try {
    if (!why) return { snapshot: await checkout.capture(undefined, effort), named: null };
  } catch (error) {
    await checkout.folder.release();
    if (!(error instanceof FolderTooLarge) || checkout.repository) throw error;
    why = error.finding;
  }
  const named = namedPaths([...files, ...mentionedIn(text, checkout.root)], checkout.root);
  if (named.length === 0)
    throw new OffshootError(
      'FILES_REQUIRED',
      `${why}, so it is never copied whole. Name the files to work on (@path or --file), or open a smaller folder.`,
    );
  return { snapshot: await checkout.capture(named), named };
}

/** With a notice of whatever the thread does not hold. */
async function firstSnapshot(checkout: Checkout, base: Base, named: string[] | null, hasTree: boolean): Promise<Change> {
  const { store } = checkout.project;
  const { id, omitted } = base;
  const at = new Date().toISOString();
  const skipped = await skippedIn(store, base);
  const usesDefaults = hasTree && !checkout.repository && checkout.plainRules(checkout.root).excludesFile !== undefined;
  const ignored = usesDefaults ? (await omissions(store, base)).filter(({ why }) => why === IGNORED).map(({ path }) => path) : [];
  const remarks = [
    named && `Only these are part of this thread, because the folder is too large to take whole: ${nameSome(named)}. Name more with @path.`,
    ignored.length > 0 && `The folder has no .gitignore, so these were left out: ${nameSome(ignored)}.`,
    skipped.length > 0 && `Left out: ${nameSome(skipped.map(({ path, why }) => `${path} (${why})`))}.`,
  ].filter(Boolean);
  return {
    snapshot: { id, omitted, at, reason: 'start', label: 'When the thread started', prompt: null, skipped, base, conflicts: [] },
    notice: remarks.length > 0 ? { id: randomId(), at, afterPrompt: 0, kind: 'info', text: remarks.join(' ') } : undefined,
  };
}

export async function newThread(context: Context, request: NewThread, call: Call): Promise<Thread> {
  const project = await context.projects.open(request.project);
  const { config } = project;
  const choice = chosen(context, config, { agent: config.defaultAgent, mode: 'ask' }, request.choice);
  return project.gate.shared(async () => {
    const own = await project.checkout();
    const hasTree = (request.tree ?? config.threads.tree) === 'on';
    const widens = (request.scope ?? config.threads.scope) === 'repository' && own.repository;
    const checkout = widens ? await project.checkout(widens.top) : own;
    const [{ snapshot, named }, head] = await Promise.all([cut(checkout, request, call), checkout.head()]);
    const base: Base = { ...snapshot, ...head };
    const isWorktree = !named && checkout.repository?.prefix === '' && head.commit !== null;
    const order = hasTree
      ? { layout: layoutFor(checkout, isWorktree), target: snapshot.id, commit: head.commit, named: named !== null }
      : undefined;

    const title = titleFrom(request.title ?? '', Infinity);
    const facts: Newborn = {
      ...NO_WORK,
      base,
      named,
      choice,
      title: title || UNTITLED,
      titled: title !== '',
      project: project.path,
      checkout: checkout.root,
      subfolder: widens ? widens.prefix : '',
    };
    const change = await firstSnapshot(checkout, base, named, hasTree);
    return bringToLife(context, checkout, order, { facts, change }, call);
  });
}
