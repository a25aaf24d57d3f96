import type { VNode } from 'preact';
import type { VerifyReport } from '../../server/protocol/changesets';
import type { ThreadState } from '../../server/protocol/threads';
import { Icon, type Tone } from './controls';

export type Look = [text: string, icon: string, tone?: Tone];

export const STATE_LOOKS: Record<ThreadState, Look> = {
  idle: ['Idle', 'circle-large-outline'],
  settingUp: ['Setting up', 'loading'],
  running: ['Running', 'loading'],
  needsYou: ['Needs you', 'bell-dot', 'warning'],
  cutOff: ['Cut off', 'debug-disconnect', 'warning'],
  archived: ['Archived', 'archive'],
  treeMissing: ['Tree missing', 'error', 'error'],
  damaged: ['Damaged', 'error', 'error'],
};

const VERIFY_LOOKS: Record<VerifyReport['status'], Look> = {
  running: ['Checks are running', 'loading'],
  passed: ['Checks passed', 'pass', 'good'],
  failed: ['Checks failed', 'error', 'error'],
  none: ['No checks are declared', 'info'],
};

export function verifyLook({ status, stale }: VerifyReport): Look {
  const look = VERIFY_LOOKS[status];
  return stale && status !== 'none' ? [`${look[0]} on earlier files (stale)`, 'history'] : look;
}

export const isRunning = (state: ThreadState): boolean => state === 'running' || state === 'needsYou';

export function Status({ look: [text, icon, tone] }: { look: Look }): VNode {
  return (
    <span class="status">
      <Icon name={icon} tone={tone} />
      {text}
    </span>
  );
}
