import type { ConversationMark } from './agent';

/** The `state` of an ACP agent's mark. */
export interface Bookmark {
  sessionId: string;
  cwd: string;
  /** What the session has cost so far. */
  cost: number;
  /** Where to fork. Absent when the agent cannot fork, and while a run is under way. */
  cursor?: string;
}

export function bookmarkOf(mark: ConversationMark): Bookmark {
  return mark.state as Bookmark;
}
