import { join } from 'node:path';
import type { Landing } from '../protocol/changesets';
import { hasShape, parseLine, readLines, type PendingLine, type Shape } from '../system/jsonl';
import type { Context } from '../threads/context';
import type { Permissions } from '../threads/log';

export interface LandingRecord extends Omit<Landing, 'project' | 'undone'> {
  type: 'landed';
  /** Of the files that it removed. */
  permissions: Permissions;
  /** The tree's HEAD then. */
  treeCommit: string | null;
}

/** A line of `projects/<project>/history.jsonl`. */
export type HistoryEntry = LandingRecord | { type: 'undone'; landing: string; at: string };

const SHAPES: Record<HistoryEntry['type'], Shape> = {
  landed: { id: 'string', thread: 'string', checkout: 'string', before: 'string', after: 'string', files: 'array', permissions: 'array' },
  undone: { landing: 'string' },
};

export function historyFile({ home }: Context, project: string): string {
  return join(home.project(project), 'history.jsonl');
}

export function historyLine(context: Context, project: string, entry: HistoryEntry): PendingLine {
  return {
    file: historyFile(context, project),
    line: JSON.stringify(entry),
    written: () => context.clients.broadcast('project/changed', { project }),
  };
}

export function readHistoryEntries(context: Context, project: string): HistoryEntry[] {
  const file = historyFile(context, project);
  return readLines(file).map((line, index) => parseLine<HistoryEntry>(file, line, index, (entry) => hasShape(entry, SHAPES[entry.type])));
}

export type PastLanding = LandingRecord & { undone: boolean };

/** Newest first. */
export function readHistory(context: Context, project: string): PastLanding[] {
  const entries = readHistoryEntries(context, project);
  const undone = new Set(entries.map((entry) => entry.type === 'undone' && entry.landing));
  return entries.flatMap((entry) => (entry.type === 'landed' ? [{ ...entry, undone: undone.has(entry.id) }] : [])).reverse();
}

export function landingsOf(context: Context, project: string): Landing[] {
  return readHistory(context, project).map(({ type: _type, permissions: _permissions, treeCommit: _commit, ...landing }) => ({
    ...landing,
    project,
  }));
}
