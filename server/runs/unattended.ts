import { refresh } from '../changesets/changeset';
import { land } from '../changesets/land';
import { assertFitToLeave, choose } from '../changesets/select';
import { update } from '../changesets/update';
import { verify } from '../changesets/verify';
import { conflictsInCheckout } from '../changesets/write-checkout';
import type { Changeset, ChangesetOutcome } from '../protocol/changesets';
import type { Call } from '../protocol/connection';
import { toErrorBody } from '../protocol/errors';
import type { RunEnd } from '../protocol/threads';
import { isUnknown } from '../snapshots/snapshot';
import { statIfPresent } from '../system/files';
import { nameSome, onDisk } from '../system/paths';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';

type Verdict = Pick<ChangesetOutcome, 'outcome' | 'why'> & Partial<ChangesetOutcome>;

const kept = (why: string, more?: Partial<ChangesetOutcome>): Verdict => ({ outcome: 'kept', why, ...more });
const dropped = (why: string): Verdict => ({ outcome: 'dropped', why, stagedAt: null });
const AS_THE_RUN = { byItsRun: true };

/** Files of the tree that would not land, and that the checkout lacks: the checks could pass because of them. */
async function stayingBehind({ thread, store, checkout }: OpenThread, { skipped, files }: Changeset): Promise<string[]> {
  const wasSkipped = await Promise.all(skipped.map(({ path }) => isUnknown(store, thread.facts.base, path)));
  const ignored = files.filter(({ path, held }) => held === 'ignored' && !statIfPresent(onDisk(checkout.root, path)));
  return [
    ...skipped.filter((_, row) => !wasSkipped[row]).map(({ path, why }) => `${path} (${why})`),
    ...ignored.map(({ path }) => `${path} (it was ignored, so it lands only when chosen by name)`),
  ];
}

/** Lands only what the project's checks have passed, exactly as it will be in the checkout. */
async function landIfProven(thread: Thread, { manifests }: Changeset, { client, signal }: Call): Promise<Verdict> {
  if (thread.context.settings.resolve(thread.facts.project).config.verify.commands.length === 0) {
    return kept('No checks are declared (verify.commands in a trusted project), so nothing can vouch for it.');
  }
  if (manifests.length > 0) return kept(`It touches a dependency manifest: ${nameSome(manifests)}.`);
  const { token, snapshot, files, unlandable } = await withThread(thread, async (open) => {
    assertFitToLeave(open, await choose(open, AS_THE_RUN, 'land'), AS_THE_RUN);
    await update(open, AS_THE_RUN, { signal });
    const updated = await refresh(open);
    return { ...updated, unlandable: await stayingBehind(open, updated) };
  });
  if (files.length === 0) return dropped('The checkout already has these changes.');
  if (unlandable.length > 0) return kept(`The checks would see files that cannot land: ${nameSome(unlandable)}.`);
  const report = await verify(thread, client, signal);
  if (report.status !== 'passed') return kept(report.summary, { verify: report });
  if (report.stale || report.snapshot !== snapshot)
    return kept('The files changed while the checks ran, so the checks do not vouch for them.', { verify: report });
  const { landing } = await withThread(thread, (open) => land(open, { ...AS_THE_RUN, expect: token }, signal));
  return { outcome: 'landed', why: report.summary, landing, verify: report, stagedAt: null };
}

async function decide(thread: Thread, changeset: Changeset, { stopReason }: RunEnd, policy: 'auto' | 'keep', call: Call): Promise<Verdict> {
  if (changeset.files.length === 0) return dropped('It changed no files.');
  const { context, facts, brief } = thread;
  const { store } = await context.projects.open(facts.project);
  const found = await conflictsInCheckout(context, facts.checkout, store, brief?.changes ?? []);
  const conflicts = found.map(({ path }) => ({ path }));
  if (changeset.files.every(({ held }) => held)) return kept('Its only files are ones that land when chosen by name.');
  if (policy === 'keep') return kept('The changeset waits for your review.', { conflicts });
  if (stopReason !== 'end_turn') return kept(`The run did not end normally (${stopReason}).`, { conflicts });
  if (conflicts.length > 0) return kept(`It conflicts with your changes to ${nameSome(found.map(({ path }) => path))}.`, { conflicts });
  return landIfProven(thread, changeset, call);
}

/** What becomes of the changeset when a run ends. Whatever goes wrong, it is kept. */
export async function settleChangeset(
  thread: Thread,
  changeset: Changeset,
  end: RunEnd,
  policy: 'auto' | 'keep',
  call: Call,
): Promise<ChangesetOutcome> {
  const verdict = await decide(thread, changeset, end, policy, call).catch((error: unknown) => {
    const refusal = toErrorBody(error);
    return kept(refusal.message, { refusal, conflicts: refusal.conflicts?.map(({ path }) => ({ path })) ?? [] });
  });
  if (policy === 'auto' && verdict.outcome === 'kept')
    thread.recordOrRemember({ notice: thread.notice('info', `The changeset was not landed. ${verdict.why}`) });
  return {
    id: thread.id,
    files: changeset.files,
    stagedAt: changeset.stagedAt,
    conflicts: [],
    changedOutside: end.changedOutside,
    ...verdict,
  };
}
