import Ajv, { type ErrorObject } from 'ajv';
import type { Context } from 'hono';
import { isAbsolute } from 'node:path';
import * as Type from 'typebox';
import { ALLOWABLE_CODES, OffshootError } from '../protocol/errors';

const ajv = new Ajv({ formats: { 'absolute path': isAbsolute } });

export const word = Type.String({ minLength: 1 });
export const ordinal = Type.Integer({ minimum: 1 });
export const project = Type.String({ format: 'absolute path' });
/** An empty list is refused, so that "none" can never be taken for "all". */
export const files = Type.Optional(Type.Array(word, { minItems: 1 }));
export const expect = Type.Optional(word);
export const allow = Type.Optional(Type.Array(Type.Enum(ALLOWABLE_CODES)));

/** An unknown field is refused, since a misspelt `files` or `expect` would drop its guard. */
export function fields<P extends Type.TProperties>(properties: P): Type.TObject<P> {
  return Type.Object(properties, { additionalProperties: false });
}

function complaint(whole: string, { instancePath, message, params }: ErrorObject): string {
  const { additionalProperty, allowedValues } = params as { additionalProperty?: string; allowedValues?: string[] };
  const subject = instancePath ? `${whole}'s "${instancePath.slice(1)}"` : whole;
  if (additionalProperty !== undefined) return `${subject} has an unknown field "${additionalProperty}".`;
  return `${subject} ${message}${allowedValues ? `: ${allowedValues.join(', ')}` : ''}.`;
}

function checker<P extends Type.TProperties>(whole: string, properties: P): (value: unknown) => Type.Static<Type.TObject<P>> {
  const schema = fields(properties);
  return (value) => {
    const validate = ajv.compile(schema); // ajv caches it, and compiling on first use keeps the start quick
    if (validate(value)) return value as Type.Static<Type.TObject<P>>;
    throw new OffshootError('BAD_REQUEST', (validate.errors ?? []).map((error) => complaint(whole, error)).join(' '));
  };
}

function parse(text: string): unknown {
  try {
    return text.trim() === '' ? {} : JSON.parse(text);
  } catch (error) {
    throw new OffshootError('BAD_REQUEST', `The body is not JSON (${(error as Error).message}). Send a JSON object.`);
  }
}

/** A reader of a JSON body with these fields. No body counts as `{}`. */
export function body<P extends Type.TProperties>(properties: P): (context: Context) => Promise<Type.Static<Type.TObject<P>>> {
  const check = checker('The body', properties);
  return async (context) => check(parse(await context.req.text()));
}

export function query<P extends Type.TProperties>(properties: P): (context: Context) => Type.Static<Type.TObject<P>> {
  const check = checker('The query', properties);
  return (context) => check(context.req.query());
}

export const projectFilter = query({ project: Type.Optional(project) });

/** `?hunks` is on unless it is 0 or false. */
export function wantsHunks(context: Context): boolean {
  return !['0', 'false', undefined].includes(context.req.query('hunks'));
}
