import { OffshootError } from '../protocol/errors';
import type { Result } from '../protocol/requests';
import { briefly } from '../snapshots/describe';
import { diff, withChanges, type Change } from '../snapshots/diff';
import type { PendingLine } from '../system/jsonl';
import { nameSome } from '../system/paths';
import type { Context } from '../threads/context';
import { withThread, type OpenThread } from '../threads/open';
import { pickById } from '../threads/threads';
import { refreshQuietly } from './changeset';
import { assertNotHeld, type Consent } from './guards';
import { historyLine, readHistory } from './history';
import { countFiles } from './select';
import { writeCheckout } from './write-checkout';

/** Moving the base back is what stages the work again, since the tree still has it. */
async function restage({ thread, store }: OpenThread, changes: Change[]): Promise<PendingLine> {
  const { base } = thread.facts;
  const present = await Promise.all(changes.map(({ path }) => store.file(base.id, path)));
  const id = await withChanges(store, base.id, changes.filter(({ from }, row) => present[row]?.id === from?.id));
  return thread.pending({
    set: { base: { ...base, id }, ...thread.telling(`The user undid the landing of ${nameSome(changes.map(({ path }) => path))}. Your files still have those changes.`) },
    notice: thread.notice('unlanded', `The landing of ${countFiles(changes)} was undone. That work is staged again.`),
  });
}

export async function undoLanding(context: Context, projectPath: string, wanted: string | undefined, consent: Consent): Promise<Result<'changeset/undo'>> {
  const pick = (id: string | undefined): ReturnType<typeof readHistory>[number] => {
    const history = readHistory(context, projectPath);
    const landing = id === undefined ? history.find(({ undone }) => !undone) : pickById(history, id, 'landing', ({ title }) => title);
    if (!landing) throw new OffshootError('NOTHING_TO_DO', `${projectPath} has no landing to undo.`);
    if (landing.undone) throw new OffshootError('NOTHING_TO_DO', `The landing ${landing.id} has already been undone.`);
    return landing;
  };
  const landing = pick(wanted);
  const project = await context.projects.open(projectPath);

  const undo = async (open?: OpenThread): Promise<Result<'changeset/undo'>> => {
    if (open) assertNotHeld(open.thread, consent);
    const changes = await diff(project.store, landing.after, landing.before);
    const permissions = new Map(landing.permissions);
    const record = async (): Promise<PendingLine[]> => {
      pick(landing.id); // another client may have undone it while this one waited
      return [historyLine(context, projectPath, { type: 'undone', landing: landing.id, at: new Date().toISOString() }), ...(open ? [await restage(open, changes)] : [])];
    };
    const request = { changes, journal: { folder: context.home.journals, record }, permissionsOf: (path: string) => permissions.get(path) };
    await writeCheckout(context, await project.checkout(landing.checkout), request, 'Take those changes back first, or keep the landing.');
    if (open) await refreshQuietly(open);
    return { landing: landing.id, files: changes.map(briefly) };
  };
  const thread = context.threads.exactly(landing.thread);
  return thread && !thread.damage ? withThread(thread, undo) : project.gate.shared(() => undo());
}
