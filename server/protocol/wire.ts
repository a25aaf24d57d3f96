import type { EditorChat, EditorChatPart } from './agents';
import type { ErrorBody } from './errors';

/*
 * A connection opens with one line of JSON each way, a Hello and a Greeting, whose shapes every build must keep.
 * The rest is JSON-RPC in the Language Server Protocol's framing: `initialize`, with the ClientFacts as its
 * `initializationOptions`, and then the methods of `Requests` and the topics of `Notifications` under their own names.
 */

/** Raise it when a client and a backend from before the change could misread each other. */
export const PROTOCOL_VERSION = 1;

export const BUILD_FILE = 'build.json';

export interface Build {
  version: string;
  builtAt: number;
}

export function isNewer(build: Build, than: Build): boolean {
  if (build.version === than.version) return build.builtAt > than.builtAt;
  return build.version.localeCompare(than.version, 'en', { numeric: true }) > 0;
}

export interface Hello {
  /** From the owner's record, which only the home's user can read. */
  token: string;
  protocol: number;
  build: Build;
  /** Ends the backend instead of joining it. */
  stop?: boolean;
}

/** A backend that is `leaving` keeps the socket open until its process ends. */
export type Greeting = { state: 'ready' | 'leaving' } | { state: 'refused'; error: ErrorBody };

/** What a new backend process tells the client that started it. With no error, it or a rival has the home. */
export interface StartReport {
  error?: ErrorBody;
}

/** The JSON-RPC error code of a refusal. Its `data` is the ErrorBody. */
export const REFUSAL = 1;

/** A request whose params hold a `progressToken` is sent this notification as it goes. */
export const PROGRESS = 'call/progress';
export interface Progress {
  progressToken: number;
  message: string;
}

/** A request from the backend to a window. The reply streams back as CHAT_PART notifications before it is answered. */
export const CHAT = 'editor/chat';
export interface ChatRequest {
  id: number;
  chat: EditorChat;
}

export const CHAT_PART = 'editor/chatPart';
export interface ChatPart {
  id: number;
  part: EditorChatPart;
}
