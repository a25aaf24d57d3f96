import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { announceNeighbours } from '../changesets/forecast';
import { assertNoRun, assertNotHeld, assertSaved } from '../changesets/guards';
import { isRefusal, OffshootError, type Loss } from '../protocol/errors';
import { DEFAULT_LIMITS, type DeletePreview, type Size } from '../protocol/projects';
import { syncFolder } from '../system/files';
import { digest } from '../system/hash';
import { nameSome } from '../system/paths';
import type { Context } from '../threads/context';
import { closeTree, withThread } from '../threads/open';
import { hangUp } from '../threads/terminal-hold';
import type { Thread } from '../threads/thread';
import { summaryOf } from '../threads/view';
import { discard } from '../trees/build';
import { mark } from '../trees/markers';
import { compactAfterDelete } from './compaction';
import { assess, type Assessment } from './losses';
import { drawOnReserve } from './reserve';
import { measure } from './sizes';

export function sizeDeadline({ settings }: Context, project: string): number {
  try {
    return Date.now() + settings.resolve(project).config.limits.sizeCountSeconds * 1000;
  } catch (error) {
    if (!isRefusal(error, 'INVALID_CONFIG')) throw error;
    return Date.now() + DEFAULT_LIMITS.sizeCountSeconds * 1000;
  }
}

export async function assessAny(thread: Thread): Promise<Assessment> {
  drawOnReserve(thread.context);
  if (!thread.damage) return withThread(thread, (open) => assess(open, 'delete'));
  if (thread.damage.code === 'NEWER_FORMAT') throw thread.damage;
  const losses: Loss[] = [
    { kind: 'unreadable', path: thread.logFile, detail: `${thread.damage.message} Whatever its tree holds is unknown.` },
  ];
  return { losses, token: digest(`${thread.id} ${thread.damage.message}`) };
}

export async function previewDelete(thread: Thread): Promise<DeletePreview> {
  const { id, title, tree, project, promptCount } = summaryOf(thread);
  const hasTree = tree.kind !== 'off' && existsSync(tree.path);
  const deadline = sizeDeadline(thread.context, project);
  const [{ losses, token }, size]: [Assessment, Size | undefined] = await Promise.all([
    assessAny(thread),
    hasTree ? measure(tree.path, { deadline }) : undefined,
  ]);
  return {
    thread: id,
    title,
    prompts: promptCount,
    tree: hasTree ? tree.path : null,
    branch: tree.branch,
    bytes: size?.bytes ?? 0,
    atLeast: size?.atLeast ?? false,
    losses,
    token,
  };
}

export function refuseLoss(thread: Thread, verb: string, { losses, token }: Assessment, remedy: string): never {
  const names = nameSome(
    losses.map(({ kind, path }) => (kind === 'commit' && !path.endsWith('.git') ? `commit ${path.slice(0, 8)}` : path)),
  );
  throw new OffshootError('WOULD_LOSE_WORK', `${verb} "${summaryOf(thread).title}" would lose work: ${names}. ${remedy}`, {
    losses,
    token,
  });
}

function assertConfirmed(thread: Thread, assessment: Assessment, confirm: string | undefined): void {
  if (assessment.losses.length === 0 || confirm === assessment.token) return;
  refuseLoss(
    thread,
    'Deleting',
    assessment,
    confirm === undefined ? 'Land or move it first, or confirm this loss.' : 'That is not the work that was confirmed. Look at it again.',
  );
}

/** The thread is gone from the moment that its folder is. Its tree is marked first, so that a crash cannot strand it. */
async function remove(thread: Thread): Promise<void> {
  const { context, facts } = thread;
  const place = facts.layout && facts.kind ? thread.place : undefined;
  if (place) mark(place);
  if (facts.project) compactAfterDelete(context, facts.project);
  context.trash.put(thread.dir);
  context.threads.remove(thread);
  context.previews.forget(thread.id);
  await closeTree(thread, false);
  const container = join(context.home.trees, thread.id);
  await context.trash.insist(container, async () => {
    await syncFolder(context.home.threads);
    await (place ? discard(context.trash, place, false) : context.trash.put(container));
  });
  announceNeighbours(thread);
  context.clients.broadcast('storage/changed', {});
}

/** Whatever still runs in the tree could add work after the check, so it ends first. */
export async function endProcesses(thread: Thread): Promise<void> {
  const { terminal, title } = thread.facts;
  if (terminal && !(await hangUp(terminal)))
    throw new OffshootError('TERMINAL_ACTIVE', `The terminal agent in "${title}" could not be ended. Close its terminal first.`);
  await thread.stopActivities();
  await thread.context.agents.stop(thread.id);
}

export async function deleteThread(thread: Thread, confirm: string | undefined): Promise<void> {
  if (thread.damage) {
    assertConfirmed(thread, await assessAny(thread), confirm);
    return remove(thread);
  }
  // A delete that will be refused must not stop a run or a terminal agent.
  if (thread.activities.size > 0 || thread.facts.terminal) {
    if (thread.place) assertSaved(thread.context, thread.root);
    assertConfirmed(thread, await assessAny(thread), confirm);
  }
  drawOnReserve(thread.context);
  await endProcesses(thread);
  return withThread(thread, async (open) => {
    assertNoRun(thread);
    if (thread.place) assertSaved(thread.context, thread.root);
    assertConfirmed(thread, await assess(open, 'delete'), confirm);
    await remove(thread);
  });
}

export async function deleteClean(threads: Thread[]): Promise<{ deleted: string[]; kept: string[] }> {
  const result: { deleted: string[]; kept: string[] } = { deleted: [], kept: [] };
  for (const thread of threads) {
    try {
      assertNotHeld(thread, {});
      await deleteThread(thread, undefined);
      result.deleted.push(thread.id);
    } catch (error) {
      if (!(error instanceof OffshootError)) throw error;
      result.kept.push(thread.id);
    }
  }
  return result;
}
