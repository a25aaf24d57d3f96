/* eslint-disable no-control-regex */
import { stripVTControlCharacters } from 'node:util';

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** With the marks that reorder text, which can disguise a line of code. */
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Fields that a person judges by, in which nothing may go unseen. */
const CODE_FIELDS = new Set(['hunks', 'yours', 'theirs', 'oldText', 'newText', 'command', 'declares']);
const NAME_FIELDS = new Set(['path', 'oldPath', 'paths', 'changedOutside', 'wouldConflict', 'unresolved', 'manifests']);

const spelledOut = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, '');
}

function safeField(text: string, field: string): string {
  if (CODE_FIELDS.has(field)) return text.replaceAll('\r\n', '\n').replace(HIDDEN, spelledOut);
  return NAME_FIELDS.has(field) ? text.replace(HIDDEN, spelledOut).replace(/[\n\t]/g, spelledOut) : plain(text);
}

/** A copy of a value from the backend whose strings cannot steer a terminal. Every view is given one. */
export function safe<T>(value: T, field = ''): T {
  if (typeof value === 'string') return safeField(value, field) as T;
  if (Array.isArray(value)) return value.map((each: unknown) => safe(each, field)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, safe(each, key)])) as T;
}

/** JSON leaves these controls as they are, and some terminals obey them. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f]/g, spelledOut);
}
