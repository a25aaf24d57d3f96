import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, readTextIfPresent } from '../system/files';
import type { Facts } from './log';

type Hold = NonNullable<Facts['terminal']>;

const GRACE_MS = 1000;

/** The holds that this backend has seen alive ever since a client named their process. */
const witnessed = new WeakSet<Hold>();

/** When a process started, where the system says, so that a reused id is not taken for it. Undefined when it is gone. */
function startOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    const fields = readTextIfPresent(`/proc/${pid}/stat`)
      ?.replace(/^.*\) /s, '')
      .split(' ');
    return fields?.[0] === 'Z' ? undefined : (fields?.[19] ?? '');
  } catch (error) {
    return hasCode(error, 'EPERM') ? '' : undefined;
  }
}

export function holdFor(pid: number): Hold {
  const hold = { pid, started: startOf(pid) ?? 'never' };
  witnessed.add(hold);
  return hold;
}

export function isAlive(hold: Hold): boolean {
  const lives = startOf(hold.pid) === hold.started;
  if (!lives) witnessed.delete(hold);
  return lives;
}

/** Signals the group that the process leads, or else the process alone. */
function signal({ pid }: Hold, name: NodeJS.Signals): void {
  for (const target of [-pid, pid]) {
    try {
      return void process.kill(target, name);
    } catch (error) {
      if (!hasCode(error, 'ESRCH', 'EPERM', 'ENOSYS', 'EINVAL')) throw error;
    }
  }
}

/** Ends a terminal agent as closing its terminal would, then by force, and tells whether it is gone. An id that may be reused is spared. */
export async function hangUp(hold: Hold): Promise<boolean> {
  for (const name of ['SIGHUP', 'SIGKILL'] as const) {
    if (!isAlive(hold) || (hold.started === '' && !witnessed.has(hold))) break;
    signal(hold, name);
    for (const deadline = Date.now() + GRACE_MS; isAlive(hold) && Date.now() < deadline;) await sleep(15);
  }
  return !isAlive(hold);
}
