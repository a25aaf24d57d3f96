import { explained, porcelain } from '../git/porcelain';
import { inRepository, readHead } from '../git/repository';
import { PLUMBING_CONFIG } from '../git/run';
import type { Previews } from '../preview/preview';
import type { AgentOffer } from '../protocol/agents';
import type { Call, Client } from '../protocol/connection';
import { isRefusal, OffshootError } from '../protocol/errors';
import type { ThreadDetail, TreeStatus } from '../protocol/threads';
import { verifyOf } from '../changesets/changeset';
import { FOLDER } from '../snapshots/listing';
import { paced } from '../system/pace';
import { baseName, childPath } from '../system/paths';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { readTranscript } from '../threads/transcript';
import { snapshotInfo, summaryOf } from '../threads/view';
import { confinementOf } from '../threads/workplace';
import { agentContext } from './host';
import { showPages } from './perform';
import { wake } from './rebuild';

const MOST_MATCHES = 50;

/** `beforeReading` runs in the same turn as the reading, so that a watcher misses no event and gets none twice. */
export async function detailOf(thread: Thread, beforeReading?: (thread: Thread) => void): Promise<ThreadDetail> {
  const isolation = await Promise.resolve()
    .then(() => thread.context.agents.isolation({ confinement: confinementOf(thread) }))
    .catch((error: unknown) => (isRefusal(error, 'INVALID_CONFIG') ? { sandboxed: false, why: error.message } : Promise.reject(error)));
  showPages(thread);
  beforeReading?.(thread);
  const { facts, live, notices, offer, pages } = thread;
  return {
    ...summaryOf(thread),
    notices,
    offer,
    pages,
    isolation,
    prompts: readTranscript(thread),
    snapshots: thread.snapshots.map(snapshotInfo),
    setup: live.setup ?? facts.setup,
    verify: verifyOf(thread, thread.seen?.id ?? facts.latest.id),
  };
}

export async function prepare(thread: Thread, call: Call): Promise<AgentOffer | null> {
  await wake(thread, call);
  await withThread(thread, async (open) => open.assertIntact());
  // The first prompt needs both, and after a restart they take a scan.
  thread.context.background.run(`open the tree of ${thread.id}`, () =>
    withThread(thread, (open) => Promise.all([open.capture(), open.captureCheckout()])),
  );
  if (thread.activity('run')) return thread.offer;
  const offer = await thread.context.agents.prepare(agentContext(thread, call.client, thread.facts.choice));
  thread.offer = offer;
  if (offer) thread.emit({ type: 'offer', offer });
  return offer;
}

/** Paths relative to the thread's folder. A match in the file's own name comes first, then the shorter path. */
export async function matchingFiles(open: OpenThread, query: string): Promise<string[]> {
  const { thread, store } = open;
  const now = await open.capture();
  const top = thread.facts.subfolder ? (await store.find(now.id, thread.facts.subfolder))?.id : now.id;
  const wanted = query.toLowerCase();
  const matches: { path: string; rank: number }[] = [];
  const folders: [string, string | undefined][] = [['', top]];
  await paced(folders, async ([folder, id]) => {
    for (const [name, entry] of await store.listing(id)) {
      const path = childPath(folder, name);
      if (entry.mode === FOLDER) folders.push([path, entry.id]);
      else if (path.toLowerCase().includes(wanted))
        matches.push({ path, rank: (name.toLowerCase().includes(baseName(wanted)) ? 0 : 10_000) + path.length });
    }
  });
  return matches
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_MATCHES)
    .map(({ path }) => path);
}

export function previewUrl(previews: Previews, thread: Thread, page: string | undefined): Promise<string> {
  showPages(thread);
  const shown = page ?? thread.pages[0];
  if (shown === undefined)
    throw new OffshootError('NOT_FOUND', `"${thread.facts.title}" has no HTML page in the top two levels of its tree.`);
  return previews.url(thread.id, thread.root, shown);
}

export async function treeStatus(thread: Thread, client: Client): Promise<TreeStatus | null> {
  const { place, facts } = thread;
  const checkout = await (await thread.context.projects.open(facts.project)).checkout(facts.checkout);
  const repository = place ? place.git : checkout.repository;
  if (!repository || facts.archived || place?.problem) return null;
  const git = porcelain({ ...inRepository(repository), userEnv: client.facts.env, config: PLUMBING_CONFIG });
  const [status, { branch, commit }] = await Promise.all([
    explained('Could not read the status', git.status(['--ignore-submodules=all'])),
    readHead(repository),
  ]);
  const own =
    place && commit && commit !== facts.base.commit
      ? await git.raw(['rev-list', '--count', '--ignore-missing', commit, '--not', facts.base.commit ?? commit])
      : '0';
  return { branch, head: commit, ahead: Number(own), dirty: status.files.length };
}
