import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { journalPath, readJournal, writeJournal, type Journal } from '../../server/snapshots/apply/journal';
import { recover } from '../../server/snapshots/apply/settle';
import { appendLine, parseLine, readLines } from '../../server/system/jsonl';
import { byteString, joinNul, pathFromBytes, pathToBytes, splitNul } from '../../server/system/paths';
import { contents, scratch, write } from '../support/folders';
import { anyBytes, anyName, anyPaths, seeded } from '../support/fuzz';

test('any bytes survive as a path, also through JSON, and keep their order', () => {
  const name = fc.oneof(anyBytes(12), anyName.map(pathToBytes), fc.constant(Buffer.from([0xed, 0xb2, 0x80])));
  const survives = fc.property(name, name, (a, b) => {
    const path = pathFromBytes(a);
    expect(pathToBytes(JSON.parse(JSON.stringify(path)))).toEqual(a);
    expect(path.isWellFormed()).toBe(isUtf8(a));
    expect(pathFromBytes(Buffer.concat([b, a, b]), b.length, b.length + a.length)).toBe(path);
    expect(byteString(path) < byteString(pathFromBytes(b))).toBe(Buffer.compare(a, b) < 0);
  });
  fc.assert(survives, seeded(3000));
  fc.assert(
    fc.property(anyPaths, (paths) => void expect(splitNul(joinNul(paths))).toEqual(paths)),
    seeded(200),
  );
});

test('a log that is cut at any byte keeps its whole lines, and takes new ones', () => {
  const file = join(scratch(), 'log.jsonl');
  const entries = fc.array(fc.record({ type: fc.constant('change'), text: fc.oneof(anyName, fc.string({ unit: 'binary' })) }), {
    minLength: 1,
    maxLength: 5,
  });
  const survives = fc.property(entries, fc.nat(), (written, cut) => {
    rmSync(file, { force: true });
    for (const entry of written) appendLine(file, JSON.stringify(entry));
    const whole = readFileSync(file);
    const left = whole.subarray(0, cut % (whole.length + 1));
    writeFileSync(file, left);
    appendLine(file, '{"type":"next"}');
    const kept = written.slice(0, left.filter((byte) => byte === 0x0a).length);
    expect(readLines(file).map((line, index) => parseLine(file, line, index))).toEqual([...kept, { type: 'next' }]);
  });
  fc.assert(survives, seeded(300));
});

test('a log that an editor gave a BOM and CRLF reads the same', () => {
  const file = join(scratch(), 'log.jsonl');
  writeFileSync(file, '\ufeff{"type":"a"}\r\n{"type":"b"}\r\n');
  expect(readLines(file).map((line, index) => parseLine(file, line, index))).toEqual([{ type: 'a' }, { type: 'b' }]);
});

test('a torn journal is dropped and a damaged one kept, and neither changes a file', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => undefined);
  const [root, folder] = [scratch(), join(scratch(), 'journals')];
  write(root, { empty: '', '.offshoot-0123abcd-0.old': 'displaced' });
  const before = contents(root);
  const steps = [{ path: 'empty', near: '', to: { mode: 0o100644, id: 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391' } }];
  const journal: Journal = {
    id: '0123abcd',
    root,
    format: 'sha1',
    store: '../store',
    steps,
    newFolders: [],
    oldFolders: [],
    lines: [{ file: '../log', line: '{}' }],
  };
  mkdirSync(folder);
  await writeJournal(folder, journal);
  const path = journalPath(folder, journal);
  const whole = readFileSync(path);
  expect(readJournal(path)).toEqual(journal);

  const changesNothing = fc.asyncProperty(
    fc.nat(whole.length - 2),
    fc.integer({ min: 1, max: 255 }),
    fc.boolean(),
    async (at, flip, isTorn) => {
      writeFileSync(path, isTorn ? whole.subarray(0, at) : whole.map((byte, index) => (index === at ? byte ^ flip : byte)));
      await recover(folder);
      expect([contents(root), readdirSync(folder).length]).toEqual([before, isTorn ? 0 : 1]);
    },
  );
  await fc.assert(changesNothing, seeded(300));
});
