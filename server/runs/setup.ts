import { setTimeout } from 'node:timers/promises';
import { refreshQuietly } from '../changesets/changeset';
import { runCommands } from '../changesets/commands';
import { assertNoRun } from '../changesets/guards';
import type { Client } from '../protocol/connection';
import { OffshootError, toErrorBody } from '../protocol/errors';
import type { SetupReport } from '../protocol/threads';
import { knownChanges, IGNORED, omissions } from '../snapshots/snapshot';
import { log } from '../system/log';
import type { PathVersion } from '../threads/log';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { workplaceOf } from '../threads/workplace';
import { copyIn } from '../trees/copy-in';

/** Longer than a tick of the clock that stamps files, so that a later edit has a later stamp. */
const CLOCK_TICK_MS = 25;

async function copy(thread: Thread, patterns: string[], signal: AbortSignal): Promise<void> {
  const { checkout, subfolder, named, copied } = thread.facts;
  if (patterns.length === 0 || named) return;
  const left = await withThread(thread, async (open) => omissions(open.store, await open.captureCheckout({ signal })));
  const ignored = left.filter(({ why }) => why === IGNORED).map(({ path }) => path);
  const paths = await copyIn({ checkout, tree: thread.root, prefix: subfolder, patterns, ignored, signal });
  // An earlier copy may have been edited since, so its time stands.
  thread.record({ set: { copied: { paths: [...new Set([...copied.paths, ...paths])], at: copied.at || Date.now() } } });
  await setTimeout(CLOCK_TICK_MS);
}

/** What setup changes in unignored files is noted, so that it is not taken for the agent's work. */
async function notingChanges(thread: Thread, work: () => Promise<void>): Promise<void> {
  const before = await withThread(thread, async (open) => {
    const now = await open.capture();
    if (now.id !== thread.snapshots.at(-1)?.id) thread.record({ snapshot: await open.snapshotRecord(now, 'safety', 'Before setup') });
    thread.record({ set: { latest: now } });
    return now;
  });
  await work();
  await withThread(thread, async (open) => {
    const after = await open.capture({ scan: true });
    const bySetup = new Map(thread.facts.setupChanges);
    for (const { path, from, to } of await knownChanges(open.store, before, after)) {
      const was = from?.id ?? null;
      const wasTheAgents = was !== ((await open.store.file(thread.facts.base.id, path))?.id ?? null) && was !== bySetup.get(path);
      if (!wasTheAgents) bySetup.set(path, to?.id ?? null);
    }
    if (after.id !== before.id)
      thread.record({
        snapshot: await open.snapshotRecord(after, 'setup', 'After setup'),
        set: { setupChanges: [...bySetup] as PathVersion[] },
      });
    await refreshQuietly(open);
  });
}

/** Copies and commands, in the approved version. Setup is the user's own, so it is not sandboxed. */
export function runSetup(thread: Thread, client: Client): Promise<SetupReport> {
  const { copy: patterns, setup: commands } = thread.context.settings.resolve(thread.facts.project).config.threads;
  const result = thread.during('setup', async (signal) => {
    let report: SetupReport = { status: 'running', copied: [], commands: [] };
    const show = (change: Partial<SetupReport>): void =>
      thread.emit({ type: 'setup', setup: (thread.live.setup = report = { ...report, ...change }) });
    try {
      // Should the backend die, this is what remains.
      thread.record({ set: { setup: { ...report, status: 'stopped', problem: 'Setup was cut off.' } } });
      show({});
      await copy(thread, patterns, signal);
      show({ copied: thread.facts.copied.paths });
      const workplace = { ...workplaceOf(thread, client), confinement: undefined };
      const onProgress = (soFar: SetupReport['commands']): void => show({ commands: soFar });
      if (commands.length > 0)
        await notingChanges(thread, async () =>
          onProgress(await runCommands(thread, workplace, commands, { signal, all: false, onProgress })),
        );
      report.status = signal.aborted ? 'stopped' : report.commands.every(({ outcome }) => outcome === 'passed') ? 'passed' : 'failed';
    } catch (error) {
      report = {
        ...report,
        status: signal.aborted ? 'stopped' : 'failed',
        problem: signal.aborted ? undefined : toErrorBody(error).message,
      };
    }
    thread.live.setup = undefined;
    thread.record({ set: { setup: report } });
    thread.emit({ type: 'setup', setup: report });
    return report;
  });
  thread.announce();
  return result;
}

export function startSetup(thread: Thread, client: Client): void {
  const { copy: patterns, setup } = thread.context.settings.resolve(thread.facts.project).config.threads;
  if (thread.place && patterns.length + setup.length > 0)
    runSetup(thread, client).catch((error: unknown) => log(`Setup failed in ${thread.id}`, error));
}

export async function awaitSetup(thread: Thread): Promise<SetupReport | null> {
  await thread.activity('setup')?.done;
  return thread.facts.setup;
}

export async function setupAgain(thread: Thread, client: Client): Promise<SetupReport> {
  if (!thread.place) throw new OffshootError('NOTHING_TO_DO', `"${thread.facts.title}" works in the checkout itself, so it has no setup.`);
  await withThread(thread, async (open) => open.assertIntact());
  const running = thread.activity('setup') && (await awaitSetup(thread));
  if (running) return running;
  assertNoRun(thread);
  return runSetup(thread, client);
}
