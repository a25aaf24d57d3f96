import { mkdirSync, readdirSync } from 'node:fs';
import { OffshootError, toErrorBody } from '../protocol/errors';
import { ifPresent, statIfPresent, syncFolder, writeWhole } from '../system/files';
import { parseLine, readLines } from '../system/jsonl';
import { allFinished, paced } from '../system/pace';
import { loadBrief } from './brief';
import type { Context } from './context';
import { FORMAT, type Entry } from './log';
import { Thread } from './thread';
import { areComplete, isWellFormed } from './well-formed';

export const OUTPUT_LINE = '{"type":"output"';
const [FIRST_PORT, PORTS_EACH] = [20_000, 10];

function load(thread: Thread, lines: string[]): void {
  const { logFile } = thread;
  lines.forEach((line, index) => {
    if (line.startsWith(OUTPUT_LINE)) return;
    const entry = parseLine(logFile, line, index, isWellFormed);
    if (entry.type === 'thread' && entry.format > FORMAT) {
      throw new OffshootError('NEWER_FORMAT', `A newer Offshoot wrote the thread ${thread.id}. Update Offshoot to open it.`);
    }
    thread.replay(entry);
  });
  if (thread.facts.id !== thread.id || !areComplete(thread.facts)) {
    throw new OffshootError('DAMAGED_DATA', `${logFile} does not describe this thread.`, { file: logFile });
  }
}

/** Picks by id or by its start. `what` is such as "thread". */
export function pickById<T extends { id: string }>(items: T[], start: string, what: string, titleOf: (item: T) => string): T {
  const found = start ? items.filter(({ id }) => id.startsWith(start)) : [];
  const [first] = found;
  if (!first) throw new OffshootError('NOT_FOUND', `There is no ${what} "${start}".`);
  if (found.every(({ id }) => id === first.id)) return first;
  const candidates = found.map((item) => ({ id: item.id, title: titleOf(item) }));
  throw new OffshootError(
    'AMBIGUOUS_ID',
    `"${start}" fits more than one ${what}: ${found.map(({ id }) => id).join(', ')}. Give more of the id.`,
    { candidates },
  );
}

export class Threads {
  private readonly byId = new Map<string, Thread>();
  private readonly reservedPorts = new Set<number>();

  constructor(private readonly context: Context) {}

  get all(): Thread[] {
    return [...this.byId.values()];
  }

  get usable(): Thread[] {
    return this.all.filter(({ damage }) => !damage);
  }

  of(project: string | undefined): Thread[] {
    return this.usable.filter(({ facts }) => project === undefined || facts.project === project);
  }

  exactly(id: string): Thread | undefined {
    return this.byId.get(id);
  }

  /** Damaged threads too. */
  lookUp(start: string): Thread {
    return this.byId.get(start) ?? pickById(this.all, start, 'thread', ({ facts }) => facts.title);
  }

  find(start: string): Thread {
    const thread = this.lookUp(start);
    thread.assertUsable();
    return thread;
  }

  /** One damaged thread does not hide the others. A folder with no log is a thread that was never finished. */
  async loadAll(): Promise<void> {
    const ids = (ifPresent(() => readdirSync(this.context.home.threads)) ?? []).filter((name) => /^[0-9a-f]{8}$/.test(name));
    await paced(ids, (id) => {
      const thread = new Thread(this.context, id);
      if (!statIfPresent(thread.logFile)) return this.context.trash.put(thread.dir);
      try {
        load(thread, readLines(thread.logFile));
        thread.brief = loadBrief(thread.dir);
        thread.savedBrief = thread.brief?.token;
      } catch (error) {
        thread.damage = OffshootError.from(toErrorBody(error));
      }
      this.byId.set(id, thread);
    });
  }

  /** The thread exists, durably, from the moment that its log does. */
  async create(id: string, lines: string[], prepare?: (thread: Thread) => Promise<void>): Promise<Thread> {
    const thread = new Thread(this.context, id);
    const all = [JSON.stringify({ type: 'thread', format: FORMAT } satisfies Entry), ...lines];
    load(thread, all);
    try {
      mkdirSync(thread.dir, { recursive: true });
      await prepare?.(thread);
      await allFinished([writeWhole(thread.logFile, `${all.join('\n')}\n`), syncFolder(this.context.home.threads)]);
    } catch (error) {
      this.context.trash.put(thread.dir);
      throw error;
    }
    this.byId.set(id, thread);
    return thread;
  }

  remove(thread: Thread): void {
    thread.deleted = true;
    this.byId.delete(thread.id);
    this.reservedPorts.delete(thread.facts.port);
    thread.emit({ type: 'deleted' });
    this.context.clients.broadcast('thread/removed', { thread: thread.id });
  }

  /** The first of ten ports that no other thread has. */
  reservePorts(): number {
    const taken = new Set([...this.reservedPorts, ...this.all.map(({ facts }) => facts.port)]);
    let port = FIRST_PORT;
    while (taken.has(port)) port += PORTS_EACH;
    this.reservedPorts.add(port);
    return port;
  }
}
