import type { CommandName, Commands } from './commands';
import type { Notifications, Topic } from './connection';
import type { ErrorBody } from './errors';
import type { Method, Params } from './requests';
import type { Attachment, Prompt, ThreadDetail } from './threads';

/** What a panel shows. The page stores it, so that the panel comes back after a window reload. */
export type View =
  | { page: 'thread'; thread: string }
  | { page: 'forkPoint'; thread: string }
  | { page: 'built'; thread: string }
  | { page: 'compare'; threads: string[] }
  | { page: 'projects' }
  | ({ page: 'projectSettings' } & Commands['showProjectSettings'])
  | { page: 'storage' };

export type Page = View['page'];
export type ViewOf<P extends Page> = Extract<View, { page: P }>;

export interface Draft {
  text: string;
  attachments: Attachment[];
}

export function withAttachment(draft: Draft, added: Attachment): Draft {
  const others = draft.attachments.filter((each) => JSON.stringify(each) !== JSON.stringify(added));
  return { ...draft, attachments: [...others, added] };
}

/** A long thread opens on its last prompts, and gets earlier ones as they are scrolled to. */
export const PROMPTS_AT_ONCE = 12;

/** What only the editor can do for a page. */
export interface Actions {
  copy(text: string): void;
  /** Its first `hidden` prompts come as outlines. Every later change comes as `thread/event`. */
  loadThread(asked: { hidden?: number }): { thread: ThreadDetail; hidden: number };
  loadPrompts(slice: { from: number; to: number }): Prompt[];
  loadDraft(): Draft;
  saveDraft(draft: Draft): void;
  editorSelection(): Attachment | null;
  openInNewWindow(): void;
  workspaceFolders(): string[];
  openConfigFile(at: { file: string; line?: number }): void;
}

export type ActionName = keyof Actions;

interface Grant {
  methods: Method[];
  commands: CommandName[];
}

/** All that each page may ask for. Whatever replaces or deletes work is a command, which asks in the editor's own dialogs. */
export const GRANTS: Record<Page, Grant> = {
  thread: {
    methods: ['thread/prepare', 'thread/update', 'thread/files', 'agents/survey', 'run/ask', 'run/continue', 'run/cancel', 'run/answer'],
    commands: [
      'newThread',
      'openThread',
      'renameThread',
      'deleteThread',
      'repairTree',
      'restore',
      'undoRestore',
      'showTimeline',
      'showSnapshotDiff',
      'fork',
      'forkNow',
      'showForkPoint',
      'compare',
      'trySeveralWays',
      'review',
      'land',
      'drop',
      'update',
      'resolveConflicts',
      'verify',
      'commitToBranch',
      'runSetup',
      'showBuilt',
      'preview',
      'openTreeFile',
      'openTerminal',
      'setApiKey',
      'useLocalServer',
      'showProjectSettings',
    ],
  },
  forkPoint: { methods: ['thread/summary', 'thread/forkPoint'], commands: ['openThread', 'compare'] },
  built: {
    methods: ['tree/status', 'run/cancel'],
    commands: ['openThread', 'openTerminal', 'openTreeFile', 'preview', 'runSetup', 'showProjectSettings', 'repairTree', 'deleteThread'],
  },
  compare: {
    methods: ['thread/list', 'thread/compare'],
    commands: ['openThread', 'review', 'land', 'verify', 'stop', 'showSnapshotDiff', 'openTreeFile'],
  },
  projects: {
    methods: ['project/list', 'thread/list', 'storage/report'],
    commands: ['newThread', 'openThread', 'showProjectSettings', 'showStorage'],
  },
  projectSettings: {
    methods: ['project/resolve', 'project/settings', 'project/save', 'project/trust', 'project/revoke', 'storage/report'],
    commands: ['openThread', 'deleteThread', 'archiveThread', 'deleteCleanThreads', 'showStorage'],
  },
  storage: {
    methods: ['storage/report', 'storage/emptyTrash'],
    commands: ['openThread', 'deleteThread', 'archiveThread', 'deleteCleanThreads', 'showProjectSettings', 'showProjects'],
  },
};

export type PageRequest =
  | { type: 'call'; name: Method; argument: Params<Method> }
  | { type: 'command'; name: CommandName; argument: Commands[CommandName] }
  | { type: 'action'; name: ActionName; argument: unknown };

/** The host sends nothing until a page is `ready`, which it says again whenever it is loaded anew. */
export type FromPage = { type: 'ready' } | (PageRequest & { id: string });

export interface Signals extends Notifications {
  /** The answer to `ready`, and sent again whenever the user opens the page. */
  show: { view: View; visible: boolean };
  visible: boolean;
  /** The backend is a new process: anything may have changed. */
  reconnected: null;
  /** The workspace's folders, the stored keys or the editor's models changed. */
  editorChanged: null;
  selectionChanged: null;
  /** The editor added to the draft. */
  draft: Draft;
}

export type Signal = keyof Signals;
export type Reply = { type: 'reply'; id: string; result?: unknown; error?: ErrorBody };
export type ToPage = Reply | { type: 'signal'; signal: Signal; payload: Signals[Signal] };

/** Every page hears these. A thread's events go only to that thread's pages. */
export const TOPICS: Topic[] = ['thread/changed', 'thread/removed', 'project/changed', 'storage/changed'];
