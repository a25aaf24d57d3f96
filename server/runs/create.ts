import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentChoice } from '../protocol/agents';
import type { Call } from '../protocol/connection';
import { isRefusal, OffshootError } from '../protocol/errors';
import type { Config } from '../protocol/projects';
import type { NewThread } from '../protocol/requests';
import type { Effort } from '../snapshots/disk/pool';
import { IGNORED, omissions, type Snapshot } from '../snapshots/snapshot';
import { randomId, statIfPresent } from '../system/files';
import { nameSome } from '../system/paths';
import { relativePath } from '../threads/choose';
import type { Context } from '../threads/context';
import type { Base, Change, Facts, Identity } from '../threads/log';
import { keepOpen, skippedIn } from '../threads/open';
import { entryFor, type Thread } from '../threads/thread';
import type { Checkout } from '../trees/checkout';
import { unmark } from '../trees/markers';
import { layoutFor } from '../trees/tree';
import { replenishSpares, withNewTree, type TreeOrder } from './new-tree';
import { startSetup } from './setup';

const UNTITLED = 'New thread';

export function titleFrom(text: string, most = 60): string {
  const line = text.trim().split('\n', 1)[0]?.replace(/\s+/g, ' ') ?? '';
  return line.length > most ? `${line.slice(0, most - 1).toWellFormed()}…` : line;
}

/** A model or thinking level belongs to its agent, so changing the agent clears them. */
export function chosen(context: Context, config: Config, present: AgentChoice, change: Partial<AgentChoice> = {}): AgentChoice {
  const given = Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined));
  const kept = change.agent === undefined || change.agent === present.agent ? present : { ...present, model: undefined, thinking: undefined };
  const choice: AgentChoice = { ...kept, ...given };
  context.agents.kindOf(choice.agent, config);
  return { ...choice, systemPrompt: choice.systemPrompt || undefined };
}

/** The files that a prompt names with `@path`, among those that exist. */
export function mentionedIn(text: string, folder: string): string[] {
  const mentions = [...text.matchAll(/(?:^|\s)@(?:"([^"]+)"|(\S+))/g)].map((match) => match[1] ?? match[2] ?? '');
  return mentions.flatMap((mention) => [mention, mention.replace(/[.,;:!?)]+$/, '')].find((path) => path && !/^\/|\.\.|\0/.test(path) && existsSync(join(folder, path))) ?? []);
}

export function namedPaths(typed: string[], checkout: string): string[] {
  return typed.map((name) => {
    const path = relativePath(name, [checkout]);
    if (!path || !statIfPresent(join(checkout, path))) throw new OffshootError('NOT_FOUND', `${name} is not a file or folder in ${checkout}.`);
    return path;
  });
}

/** The checkout's snapshot: whole or, where it is too large for that, of the files that the request names. */
async function cut(checkout: Checkout, { files = [], text = '' }: NewThread, effort: Effort): Promise<{ snapshot: Snapshot; named: string[] | null }> {
  let why = checkout.whyTooLarge;
  try {
    if (!why) return { snapshot: await checkout.capture(undefined, effort), named: null };
  } catch (error) {
    await checkout.folder.release();
    if (!isRefusal(error, 'LIMIT_EXCEEDED') || checkout.repository) throw error;
    why = error.message.replace(/\. Ignore.*/, '');
  }
  const named = namedPaths([...files, ...mentionedIn(text, checkout.root)], checkout.root);
  if (named.length === 0) throw new OffshootError('FILES_REQUIRED', `${why}, so it is never copied whole. Name the files to work on (@path or --file), or open a smaller folder.`);
  return { snapshot: await checkout.capture(named), named };
}

type Given = 'title' | 'titled' | 'project' | 'checkout' | 'subfolder' | 'choice';
export type Newborn = Pick<Identity, Given> & Partial<Facts>;

/** Makes a tree if there is an order for one, and then the thread, or leaves nothing behind. */
export async function bringToLife(
  context: Context,
  checkout: Checkout,
  order: TreeOrder | undefined,
  { facts, inherited = [], change, prepare }: { facts: Newborn; inherited?: string[]; change?: Change; prepare?: (thread: Thread) => Promise<void> },
  { client, signal, progress }: Call,
): Promise<Thread> {
  const create = async (id: string): Promise<Thread> => {
    const identity: Omit<Identity, Given> = {
      id, createdAt: new Date().toISOString(), port: context.threads.reservePorts(),
      kind: !order ? 'off' : order.layout.commonDir ? 'worktree' : 'copy', layout: order?.layout ?? layoutFor(checkout, false),
      parent: null, parentTitle: null, trial: null, draft: null, archived: false, setup: null, copied: { paths: [], at: 0 },
      verify: null, undo: null, terminal: null, committed: null,
    };
    await checkout.project.store.sync();
    return context.threads.create(id, [...inherited, JSON.stringify(entryFor({ ...change, set: { ...identity, ...facts } }))], prepare);
  };
  const thread = !order
    ? await create(randomId())
    : await withNewTree(context, checkout, order, { signal, progress }, async (tree) => {
        const made = await create(tree.place.id);
        keepOpen(made, tree);
        return made;
      });
  if (thread.place) unmark(thread.place);
  if (order && !order.named) replenishSpares(context, checkout, order.layout);
  startSetup(thread, client);
  thread.announce();
  context.clients.broadcast('storage/changed', {});
  return thread;
}

export async function newThread(context: Context, request: NewThread, call: Call): Promise<Thread> {
  const project = await context.projects.open(request.project);
  const { config, store } = project;
  const choice = chosen(context, config, { agent: config.defaultAgent, mode: 'ask' }, request.choice);
  return project.gate.shared(async () => {
    const own = await project.checkout();
    const hasTree = (request.tree ?? config.threads.tree) === 'on';
    const widens = (request.scope ?? config.threads.scope) === 'repository' && own.repository;
    const checkout = widens ? await project.checkout(widens.top) : own;
    const [{ snapshot, named }, head] = await Promise.all([cut(checkout, request, call), checkout.head()]);
    const base: Base = { ...snapshot, ...head };
    const isWorktree = !named && checkout.repository?.prefix === '' && head.commit !== null;
    const order = hasTree ? { layout: layoutFor(checkout, isWorktree), target: snapshot.id, commit: head.commit, named: named !== null } : undefined;

    const at = new Date().toISOString();
    const skipped = await skippedIn(store, snapshot);
    const usesDefaults = hasTree && !checkout.repository && checkout.plainRules(checkout.root).excludesFile !== undefined;
    const ignored = usesDefaults ? (await omissions(store, snapshot)).filter(({ why }) => why === IGNORED).map(({ path }) => path) : [];
    const remarks = [
      named && `Only these are part of this thread, because the folder is too large to take whole: ${nameSome(named)}. Name more with @path.`,
      ignored.length > 0 && `The folder has no .gitignore, so these were left out: ${nameSome(ignored)}.`,
      skipped.length > 0 && `Left out: ${nameSome(skipped.map(({ path, why }) => `${path} (${why})`))}.`,
    ].filter(Boolean);
    const title = titleFrom(request.title ?? '', Infinity);
    const facts: Newborn = {
      title: title || UNTITLED, titled: title !== '', project: project.path, checkout: checkout.root, subfolder: widens ? widens.prefix : '', choice,
      base, conflicts: [], named, revealed: [], setupChanges: [], mark: null, untold: [],
    };
    const change: Change = {
      snapshot: { ...snapshot, at, reason: 'start', label: 'When the thread started', prompt: null, skipped, base, conflicts: [] },
      notice: remarks.length > 0 ? { id: randomId(), at, afterPrompt: 0, kind: 'info', text: remarks.join(' ') } : undefined,
    };
    return bringToLife(context, checkout, order, { facts, change }, call);
  });
}
