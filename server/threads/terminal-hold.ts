import { hasCode, readTextIfPresent } from '../system/files';
import type { Facts } from './log';

type Hold = NonNullable<Facts['terminal']>;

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
  return { pid, started: startOf(pid) ?? 'never' };
}

export function isAlive({ pid, started }: Hold): boolean {
  return startOf(pid) === started;
}
