import { OffshootError } from '../protocol/errors';
import type { Result } from '../protocol/requests';
import { briefly } from '../snapshots/describe';
import { diff, withChanges, type Change } from '../snapshots/diff';
import type { PendingLine } from '../system/jsonl';
import { nameSome } from '../system/paths';
import type { Context } from '../threads/context';
import { withThread, type OpenThread } from '../threads/open';
import { permissionsFrom } from '../threads/permissions';
import { pickById } from '../threads/threads';
import type { Project } from '../trees/project';
import { refreshQuietly } from './changeset';
import { assertNotHeld, type Consent } from './guards';
import { historyLine, readHistory, type PastLanding } from './history';
import { countFiles } from './select';
import { writeCheckout } from './write-checkout';

/** Moving the base back is what stages the work again, since the tree still has it. */
async function restage({ thread, store }: OpenThread, changes: Change[]): Promise<PendingLine> {
  const { base } = thread.facts;
  const present = await Promise.all(changes.map(({ path }) => store.file(base.id, path)));
  const id = await withChanges(
    store,
    base.id,
    changes.filter(({ from }, row) => present[row]?.id === from?.id),
  );
  return thread.pending({
    set: {
      base: { ...base, id },
      ...thread.telling(`The user undid the landing of ${nameSome(changes.map(({ path }) => path))}. Your files still have those changes.`),
    },
    notice: thread.notice('unlanded', `The landing of ${countFiles(changes)} was undone. That work is staged again.`),
  });
}

/** The landing that is named or, with no name, the newest that still stands. */
function landingToUndo(context: Context, project: string, wanted: string | undefined): PastLanding {
  const history = readHistory(context, project);
  const landing = wanted === undefined ? history.find(({ undone }) => !undone) : pickById(history, wanted, 'landing', ({ title }) => title);
  if (!landing) throw new OffshootError('NOTHING_TO_DO', `${project} has no landing to undo.`);
  if (landing.undone) throw new OffshootError('NOTHING_TO_DO', `The landing ${landing.id} has already been undone.`);
  return landing;
}

/** `open` is the landing's thread, unless that is gone. */
async function takeBack(context: Context, project: Project, landing: PastLanding, open?: OpenThread): Promise<Result<'changeset/undo'>> {
  const changes = await diff(project.store, landing.after, landing.before);
  const record = async (): Promise<PendingLine[]> => {
    landingToUndo(context, project.path, landing.id); // another client may have undone it while this one waited
    const undone = historyLine(context, project.path, { type: 'undone', landing: landing.id, at: new Date().toISOString() });
    return open ? [undone, await restage(open, changes)] : [undone];
  };
  const request = { changes, journal: { folder: context.home.journals, record }, permissionsOf: permissionsFrom(landing.permissions) };
  await writeCheckout(context, await project.checkout(landing.checkout), request, 'Take those changes back first, or keep the landing.');
  return { landing: landing.id, files: changes.map(briefly) };
}

export async function undoLanding(
  context: Context,
  path: string,
  wanted: string | undefined,
  consent: Consent,
): Promise<Result<'changeset/undo'>> {
  const landing = landingToUndo(context, path, wanted);
  const project = await context.projects.open(path);
  const thread = context.threads.exactly(landing.thread);
  if (!thread || thread.damage) return project.gate.shared(() => takeBack(context, project, landing));
  return withThread(thread, async (open) => {
    assertNotHeld(thread, consent);
    const result = await takeBack(context, project, landing, open);
    await refreshQuietly(open);
    return result;
  });
}
