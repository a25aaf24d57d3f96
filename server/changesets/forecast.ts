import { existsSync } from 'node:fs';
import type { ChangesetFile } from '../protocol/changesets';
import { plan } from '../snapshots/apply/plan';
import type { Thread } from '../threads/thread';
import { landable, type Staged } from './changeset';

const DELAY_MS = 200;

/** Another thread's overlaps change with this one's changeset. */
export function announceNeighbours({ context, facts }: Thread): void {
  context.background.soon(`announce the threads of ${facts.checkout}`, DELAY_MS, async () => {
    for (const other of context.threads.usable) if (other.brief && other.facts.checkout === facts.checkout) other.announce();
  });
}

export function updateBrief(thread: Thread, staged: Staged, files: ChangesetFile[]): void {
  const landing = files.filter(({ held }) => !held);
  if ((files.length > 0 ? staged.token : undefined) !== thread.brief?.token) {
    const total = (count: 'added' | 'removed'): number => landing.reduce((sum, file) => sum + (file[count] ?? 0), 0);
    const changes = landable(staged);
    const paths = new Set(changes.map(({ path }) => path));
    const wouldConflict = thread.brief?.wouldConflict.filter((path) => paths.has(path)) ?? [];
    const counts = { files: landing.length, held: files.length - landing.length, added: total('added'), removed: total('removed') };
    thread.brief = files.length > 0 ? { token: staged.token, ...counts, changes, wouldConflict } : undefined;
    thread.context.background.soon(`save the brief of ${thread.id}`, DELAY_MS, () => thread.rest());
    thread.announce();
    announceNeighbours(thread);
  }
  if (thread.context.clients.hasWindow) forecastSoon(thread);
}

/** Finds the files that would make a landing fail, by the very check that landing makes. */
export async function forecast(thread: Thread): Promise<void> {
  const { brief, facts, context } = thread;
  if (!brief || !existsSync(facts.checkout)) return;
  const { store } = await context.projects.open(facts.project);
  const { conflicts } = await plan(facts.checkout, store.format, brief.changes);
  brief.wouldConflict = conflicts.map(({ path }) => path);
  thread.announce();
}

export function forecastSoon(thread: Thread): void {
  if (thread.brief?.files) thread.context.background.soon(`look for conflicts of ${thread.id}`, DELAY_MS, () => forecast(thread));
}
