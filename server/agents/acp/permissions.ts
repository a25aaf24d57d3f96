import type { ToolKind } from '@agentclientprotocol/sdk/unstable';
import type { PermissionMode } from '../../protocol/agents';
import { digest } from '../../system/hash';

type Verdict = 'allow' | 'ask' | 'deny';
/** `edit` is a change to files that all lie in the tree. */
type Deed = 'look' | 'edit' | 'other';

/** How each mode answers an agent's question. It is the same for every agent. */
const RULES: Record<PermissionMode, Record<Deed, Verdict>> = {
  ask: { look: 'ask', edit: 'ask', other: 'ask' },
  edits: { look: 'ask', edit: 'allow', other: 'ask' },
  all: { look: 'allow', edit: 'allow', other: 'allow' },
  plan: { look: 'ask', edit: 'deny', other: 'deny' },
};

const LOOKS: ToolKind[] = ['read', 'search', 'fetch', 'think'];
export const EDITS: ToolKind[] = ['edit', 'delete', 'move'];

export function verdict(mode: PermissionMode, kind: ToolKind, staysInTree: boolean): Verdict {
  return RULES[mode][LOOKS.includes(kind) ? 'look' : EDITS.includes(kind) && staysInTree ? 'edit' : 'other'];
}

export function rulesHash(mode: PermissionMode): string {
  return digest(JSON.stringify(RULES[mode]));
}
