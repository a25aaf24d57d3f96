import { existsSync } from 'node:fs';
import { assertNoRun } from '../changesets/guards';
import { historyFile, readHistoryEntries } from '../changesets/history';
import { OffshootError } from '../protocol/errors';
import { linkStore } from '../snapshots/borrow';
import { appendLine, readLines, syncLog } from '../system/jsonl';
import type { Context } from '../threads/context';
import { closeTree } from '../threads/open';
import { Commit } from '../trees/committed';
import { link } from '../trees/worktree';

/** Follows a project that was moved, with all its threads, snapshots and history. Trust is not carried over. Safe to repeat. */
export async function followMove(context: Context, from: string, to: string): Promise<void> {
  if (from === to) return;
  if (existsSync(from)) throw new OffshootError('BAD_REQUEST', `${from} is still there, so the project has not been moved.`);
  const threads = context.threads.of(from);
  threads.forEach(assertNoRun);
  const [old, moved] = await Promise.all([context.projects.open(from), context.projects.open(to)]);
  const own = await moved.checkout();
  for (const { facts } of threads) {
    if (old.store.format === moved.store.format && (!facts.layout.commonDir || (await Commit.open(own, facts.base.commit)))) continue;
    throw new OffshootError('BAD_REQUEST', `${to} does not hold the repository that was at ${from}.`);
  }
  const placeOf = (checkout: string): string => (checkout === from ? to : (own.repository?.top ?? to));

  await moved.gate.shared(async () => {
    await old.store.sync();
    await linkStore(moved.store, old.store);
    const file = historyFile(context, to);
    const known = new Set(readLines(file));
    for (const entry of readHistoryEntries(context, from)) {
      const line = JSON.stringify(entry.type === 'landed' ? { ...entry, checkout: placeOf(entry.checkout) } : entry);
      if (!known.has(line)) appendLine(file, line);
    }
    if (existsSync(file)) await syncLog(file);
    for (const thread of threads) {
      await thread.queue.run(async () => {
        const { layout, checkout } = thread.facts;
        await context.agents.stop(thread.id);
        await closeTree(thread, false);
        thread.record({
          set: {
            project: to,
            checkout: placeOf(checkout),
            layout: { ...layout, commonDir: layout.commonDir && (own.repository?.commonDir ?? null) },
          },
        });
        await thread.sync();
        if (thread.place?.git && existsSync(thread.place.git.gitDir) && existsSync(thread.root)) link(thread.place);
      });
    }
  });
  await Promise.all(context.spares.of(from).map((spare) => context.spares.drop(spare)));
  await context.projects.close(from);
  if (!context.threads.all.some(({ damage }) => damage)) context.trash.put(old.dir);
}
