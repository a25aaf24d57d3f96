import fc from 'fast-check';
import { pathFromBytes } from '../../server/system/paths';

/** Every property test uses it, so that a failure repeats. */
export const seeded = (numRuns: number) => ({ seed: 7, numRuns });

export const anyBytes = (maxLength: number, minLength = 0) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' }).map((bytes) => Buffer.from(bytes));

const AWKWARD = [
  'a',
  'b',
  'a.b',
  '-',
  ':',
  ' ',
  '\n',
  '\t',
  '"',
  '\\',
  '*',
  '!',
  '#',
  '1\t2\t',
  'end\n',
  'é',
  '文',
  '😀',
  '\ufffd',
  '\ufeff',
].map((text) => Buffer.from(text));
const piece = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...AWKWARD) },
  { weight: 1, arbitrary: fc.integer({ min: 0x80, max: 0xff }).map((byte) => Buffer.of(byte)) },
);

/** A file's name, often with bytes that are not UTF-8. */
export const anyName = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pathFromBytes(Buffer.concat(pieces)));

/** Paths that can all be files at once. */
export const anyPaths = fc
  .uniqueArray(
    fc.array(anyName, { minLength: 1, maxLength: 3 }).map((names) => names.join('/')),
    { minLength: 1, maxLength: 25, size: 'max' },
  )
  .map((paths) => paths.filter((path) => !paths.some((other) => other.startsWith(`${path}/`))));

/** The sizes, used in turn, of the chunks that a stream is cut into. */
export const anyChunking = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 500 })), {
  minLength: 1,
  maxLength: 6,
});
