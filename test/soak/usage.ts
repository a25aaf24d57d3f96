import { readdirSync, readFileSync } from 'node:fs';

// What processes use, from Linux's /proc.

const readProc = (path: string) => {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // it has just ended
  }
};

/** A backend leads a process group, which its git processes share. */
export function processesIn(groups: Set<number>) {
  return readdirSync('/proc').filter((pid) => {
    const [state, , group] = /^\d+$/.test(pid)
      ? readProc(`${pid}/stat`)
          .replace(/^.*\) /s, '')
          .split(' ')
      : [];
    return state !== 'Z' && groups.has(Number(group));
  });
}

export function usageOf(pid: number) {
  const status = readProc(`${pid}/status`);
  const mebibytes = (field: string) => Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
  const handles = readdirSync(`/proc/${pid}/fd`);
  return {
    memory: mebibytes('VmRSS'),
    peakMemory: mebibytes('VmHWM'),
    handles: handles.length,
    watches: handles.reduce((sum, handle) => sum + (readProc(`${pid}/fdinfo/${handle}`).match(/^inotify /gm)?.length ?? 0), 0),
    children: processesIn(new Set([pid])).length - 1,
  };
}
