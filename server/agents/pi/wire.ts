import type { EditorChat, EditorChatPart, EditorModel } from '../../protocol/agents';

/** What the backend and the bundled pi say to each other beyond the Agent Client Protocol. */
export const METHODS = {
  skills: '_offshoot/skills',
  staged: '_offshoot/staged',
  verify: '_offshoot/verify',
  chat: '_offshoot/chat',
  chatPart: '_offshoot/chat_part',
};

/** The JSON-RPC error code for a model that is missing, refuses the key or cannot be reached. Its message is for the user. */
export const NO_MODEL = -31001;

/** Sent with `initialize`, so that keys pass through no environment, argument or file. */
export interface PiSetup {
  root: string;
  stateDir: string;
  keys: Record<string, string>;
  server?: { baseUrl: string; key?: string };
  model?: string;
  editorModels: EditorModel[];
}

export interface ChatRequest {
  id: string;
  chat: EditorChat;
}

export interface ChatPart {
  id: string;
  part: EditorChatPart;
}

/** Both ends come from one build, so their own messages need no validation. */
export function trusted<T>(params: unknown): T {
  return params as T;
}
