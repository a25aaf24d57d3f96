import { hasShape, type Shape } from '../system/jsonl';
import type { Change, Entry, Facts } from './log';

// What every list and every start reads of a thread. A line that lacks it damages that thread alone.

const SNAPSHOT: Shape = { id: 'string', omitted: 'string' };

const FACTS: Partial<Record<keyof Facts, string | Shape>> = {
  id: 'string',
  title: 'string',
  createdAt: 'string',
  project: 'string',
  checkout: 'string',
  subfolder: 'string',
  kind: 'string',
  layout: { name: 'string', prefix: 'string', commonDir: 'string|null' },
  choice: { agent: 'string' },
  archived: 'boolean',
  terminal: 'object|null',
  base: SNAPSHOT,
  latest: SNAPSHOT,
  conflicts: 'array',
};

const PARTS: Record<keyof Change, string | Shape> = {
  set: 'object',
  snapshot: { ...SNAPSHOT, base: SNAPSHOT, conflicts: 'array' },
  prompt: { number: 'number', text: 'string', record: 'number', end: 'object|null' },
  end: { prompt: 'number', end: 'object|null' },
  notice: { text: 'string' },
  conditions: { conditions: 'object' },
};

const presentPartsFit = (value: object, shapes: Partial<Shape>): boolean =>
  Object.entries(value).every(([key, part]) => !shapes[key] || hasShape(part, shapes[key]));

export function isWellFormed(entry: Entry): boolean {
  if (entry.type !== 'change') return entry.type === 'thread';
  return presentPartsFit(entry, PARTS) && presentPartsFit(entry.set ?? {}, FACTS);
}

export const areComplete = (facts: Facts): boolean => hasShape(facts, FACTS as Shape);
