import type { ConversationMark } from '../agents/agent';
import type { AgentChoice, Conditions } from '../protocol/agents';
import type { MergeConflict, VerifyReport } from '../protocol/changesets';
import type { Notice, Prompt, RunEnd, SetupReport, SnapshotInfo, TreeInfo } from '../protocol/threads';
import type { Output } from '../protocol/transcript';
import type { Snapshot } from '../snapshots/snapshot';
import type { TreeLayout } from '../trees/tree';

/** The version of everything under OFFSHOOT_HOME. */
export const FORMAT = 1;

/** The checkout's files when the tree was cut or last updated, and where its git stood. */
export interface Base extends Snapshot {
  commit: string | null;
  branch: string | null;
}

/** A path with the id of its content, or null when it is deleted. */
export type PathVersion = [path: string, id: string | null];

/** Files' full modes, of which a snapshot holds only the executable bit. */
export type Permissions = [path: string, mode: number][];

/** Who the thread is. A fork sets all of these anew. */
export interface Identity {
  id: string;
  title: string;
  /** False while the title is a stand-in for the first prompt's words. */
  titled: boolean;
  createdAt: string;
  project: string;
  checkout: string;
  /** The project's path in the checkout, under `threads.scope: "repository"`. */
  subfolder: string;
  kind: TreeInfo['kind'];
  layout: TreeLayout;
  port: number;
  parent: string | null;
  parentTitle: string | null;
  /** Shared by the forks of one Try Several Ways. */
  trial: string | null;
  draft: string | null;
  choice: AgentChoice;
  archived: boolean;
  setup: SetupReport | null;
  /** What `threads.copy` brought, and when it had finished. */
  copied: { paths: string[]; at: number };
  verify: VerifyReport | null;
  /** The safety snapshot of the last restore, by its place in the list. */
  undo: number | null;
  terminal: { pid: number; started: string } | null;
  committed: { branch: string; commit: string; onto: string; files: PathVersion[] } | null;
}

/** Where its work stands. A fork inherits these. */
export interface Work {
  base: Base;
  /** The files as Offshoot last recorded or left them. */
  latest: Snapshot;
  conflicts: MergeConflict[];
  /** Text conflicts of the last update whose markers have gone. One whose markers come back is open again. */
  cleared: MergeConflict[];
  /** Git has reset or stashed the tree's files at some time. */
  wasReset: boolean;
  /** For a checkout that is too large to take whole: the paths that the thread holds. */
  named: string[] | null;
  /** Paths that were ignored and no longer are. */
  revealed: string[];
  setupChanges: PathVersion[];
  mark: ConversationMark | null;
  /** What the agent will be told with the next prompt. */
  untold: string[];
}

export type Facts = Identity & Work;

export interface SnapshotRecord extends SnapshotInfo, Snapshot {
  base: Base;
  conflicts: MergeConflict[];
  /** In a safety snapshot: of the files that were then removed. */
  permissions?: Permissions;
}

export type PromptRecord = Omit<Prompt, 'items'> & {
  /** Its first snapshot's place in the list. */
  record: number;
};

export interface ConditionsRecord {
  prompt: number;
  at: string;
  conditions: Conditions;
}

/** Everything in one change takes effect together, since it is one line. */
export interface Change {
  set?: Partial<Facts>;
  snapshot?: SnapshotRecord;
  prompt?: PromptRecord;
  /** Ends a prompt's run or, with null, takes it up again. */
  end?: { prompt: number; end: RunEnd | null };
  notice?: Notice;
  conditions?: ConditionsRecord;
}

/** A line of `threads/<id>/log.jsonl`. */
export type Entry =
  | { type: 'thread'; format: number }
  | ({ type: 'change'; id: string; at: string } & Change)
  | { type: 'output'; prompt: number; outputs: Output[] };

/** What replaying a log gives, but for the transcript, which is read when it is shown. */
export class History {
  facts = {} as Facts;
  readonly prompts: PromptRecord[] = [];
  readonly snapshots: SnapshotRecord[] = [];
  readonly notices: Notice[] = [];
  readonly conditions: ConditionsRecord[] = [];
  lastEntry = { id: '', at: '' };
  /** When `facts.latest` was last set. */
  latestAt = '';

  replay(entry: Entry): void {
    if (entry.type !== 'change') return;
    const { id, at, set, snapshot, prompt, end, notice, conditions } = entry;
    this.lastEntry = { id, at };
    if (snapshot) this.snapshots.push(snapshot);
    if (snapshot ?? set?.latest) this.latestAt = at;
    this.facts = { ...this.facts, ...(snapshot && { latest: { id: snapshot.id, omitted: snapshot.omitted } }), ...set };
    if (prompt) this.prompts.push(prompt);
    const ended = end && this.prompts[end.prompt - 1];
    if (ended) this.prompts[end.prompt - 1] = { ...ended, end: end.end };
    if (notice) this.notices.push(notice);
    if (conditions) this.conditions.push(conditions);
  }
}
