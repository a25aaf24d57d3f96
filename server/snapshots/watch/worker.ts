// Holds every watcher, and does nothing else, so that events are read as they come.
import { watch, type FSWatcher } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { hasCode, isAbsent } from '../../system/files';
import { childPath, coveringPath, onDisk, pathFromBytes } from '../../system/paths';
import { EventQueue } from './events';
import type { WatchReply, WatchReport, WatchRequest } from './messages';

/** Past this many paths a scan is the quicker way. */
const MOST_PATHS = 20_000;
const MOST_RETIRED = 500;

interface Watched {
  id: number;
  watchers: Map<string, FSWatcher>;
  paths: Set<string>;
  doubt: boolean;
  failure?: string;
  announced: boolean;
}

const folders = new Map<number, Watched>();
const retired: FSWatcher[] = [];
const send = (reply: WatchReply): void => parentPort?.postMessage(reply);
const queue = new EventQueue((workerData as { cookieDir: string }).cookieDir, () => folders.forEach(doubt));

function announce(folder: Watched): void {
  if (!folder.announced) send({ active: folder.id });
  folder.announced = true;
}

function doubt(folder: Watched): void {
  folder.doubt = true;
  folder.paths.clear();
  announce(folder);
}

function addWatcher(folder: Watched, root: string, path: string): void {
  const previous = folder.watchers.get(path);
  if (previous) retired.push(previous);
  folder.watchers.delete(path);
  try {
    // With "/." the folder's own events have the name ".", which no child can have.
    const watcher = watch(onDisk(root, childPath(path, '.')), { encoding: 'buffer' }, (_type, bytes) => {
      queue.count();
      if (folder.watchers.get(path) !== watcher) return;
      const name = bytes ? pathFromBytes(bytes) : '.';
      if (folder.doubt || folder.paths.size > MOST_PATHS || (name === '.' && !path)) return doubt(folder);
      folder.paths.add(name === '.' ? path : childPath(path, name));
      announce(folder);
    });
    watcher.on('error', () => doubt(folder));
    folder.watchers.set(path, watcher);
  } catch (error) {
    // The folder above reports it when such a one comes back or becomes readable.
    if (!isAbsent(error) && !hasCode(error, 'EACCES')) folder.failure = (error as Error).message;
  }
}

function retire(folder: Watched, gone: (path: string) => boolean): void {
  for (const [path, watcher] of folder.watchers) {
    if (!gone(path)) continue;
    retired.push(watcher);
    folder.watchers.delete(path);
  }
}

async function handle(request: WatchRequest): Promise<WatchReport> {
  const folder: Watched = folders.get(request.folder) ?? {
    id: request.folder,
    watchers: new Map(),
    paths: new Set(),
    doubt: false,
    announced: false,
  };
  folders.set(folder.id, folder);
  const report: WatchReport = { paths: [], doubt: false };
  if (request.type === 'watch') {
    for (const path of request.paths) if (!folder.failure) addWatcher(folder, request.root, path);
  } else if (request.type === 'retire') {
    const tops = new Set(request.paths);
    retire(folder, (path) => coveringPath(tops, path) !== undefined);
  } else if (request.type === 'close') {
    retire(folder, () => true);
    folders.delete(folder.id);
  } else {
    await queue.flush();
    Object.assign(report, { paths: [...folder.paths], doubt: folder.doubt });
    Object.assign(folder, { paths: new Set(), doubt: false, announced: false });
  }
  if (request.type === 'close' || retired.length > MOST_RETIRED) await queue.close(retired.splice(0));
  return { ...report, failure: folder.failure };
}

parentPort?.on('message', (request: WatchRequest) => void handle(request).then((report) => send({ ticket: request.ticket, report })));
