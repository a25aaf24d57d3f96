import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { IgnoreCheck } from '../../server/git/ignore';
import { IndexFile } from '../../server/git/index-file';
import type { ObjectFormat } from '../../server/git/repository';
import { TrackedPaths } from '../../server/git/tracked';
import { describe as describeChanges, parseNumstat } from '../../server/snapshots/describe';
import { diff, withChanges } from '../../server/snapshots/diff';
import { FILE, Listing } from '../../server/snapshots/listing';
import { Objects } from '../../server/snapshots/objects';
import { Store } from '../../server/snapshots/store';
import { parseLog } from '../../server/storage/lost-commits';
import { ancestorsOf, baseName, byteString, joinNul, pathToBytes, splitNul } from '../../server/system/paths';
import { git, repository, scratch } from '../support/folders';
import { anyBytes, anyChunking, anyPaths, seeded } from '../support/fuzz';

// Git is real, but its output arrives in chunks of these sizes.
const chunking = vi.hoisted(() => ({ sizes: [Infinity] }));
vi.mock('../../server/git/run', async (original) => {
  const real = await original<typeof import('../../server/git/run')>();
  const startGit: typeof real.startGit = (args, options) => {
    const child = real.startGit(args, options);
    const cut = new PassThrough();
    let turn = 0;
    child.stdout.on('data', (chunk: Buffer) => {
      for (let at = 0; at < chunk.length;) cut.emit('data', chunk.subarray(at, (at += chunking.sizes[turn++ % chunking.sizes.length]!)));
    });
    return Object.assign(child, { stdout: cut });
  };
  return { ...real, startGit };
});

const gitBytes = (cwd: string, args: string[], input?: Buffer) => execFileSync('git', args, { cwd, input, stdio: 'pipe' });
const inGitOrder = (paths: string[]) => paths.toSorted((a, b) => (byteString(a) < byteString(b) ? -1 : 1));

/** A repository whose index `fill` sets to exactly some paths. */
function indexed(format: ObjectFormat = 'sha1') {
  const root = repository(scratch(), { first: 'content\n' }, `--object-format=${format}`);
  const blob = git(root, 'rev-parse', 'HEAD:first');
  const fill = (paths: string[], version = 2) => {
    rmSync(join(root, '.git/index'));
    const args = ['-c', 'core.protectNTFS=false', 'update-index', `--index-version=${version}`, '-z', '--index-info'];
    gitBytes(root, args, joinNul(paths.map((path) => `100644 ${blob}\t${path}`)));
  };
  return { root, blob, fill };
}

async function newStore(format: ObjectFormat = 'sha1') {
  const store = await Store.open(join(scratch(), 'store'), format);
  onTestFinished(() => store.rest());
  return store;
}

/** Garbage may be refused, but only with one of these errors. */
function survives(parse: () => unknown, refusal: RegExp) {
  try {
    parse();
  } catch (error: any) {
    expect(`${error.name} ${error.code}`).toMatch(refusal);
  }
}

describe.each(['sha1', 'sha256'] as const)('with %s', (format) => {
  test.each([2, 3, 4])('an index of version %i reads as git lists it, and git reads it back', (version) => {
    const { root, blob, fill } = indexed(format);
    const file = join(root, '.git/index');
    const readsAsGitDoes = fc.property(anyPaths, fc.nat(30), (some, flagged) => {
      // A name past 4,095 bytes does not fit its length field, and version 4 needs two bytes to strip it.
      const paths = inGitOrder([...some, `${'long/'.repeat(900)}name`]);
      fill(paths, version);
      const skipped = version > 2 ? paths[flagged % paths.length] : undefined;
      if (skipped) gitBytes(root, ['-c', 'core.protectNTFS=false', 'update-index', '--skip-worktree', '-z', '--stdin'], joinNul([skipped]));
      const rootId = git(root, 'write-tree');
      expect(readFileSync(file).readUInt32BE(4)).toBe(version);

      const index = new IndexFile(readFileSync(file), format);
      expect(index.entries.map((entry) => [entry.path, index.id(entry), index.isPlain(entry)])).toEqual(
        paths.map((path) => [path, blob, path !== skipped]),
      );
      expect(index.rootId).toBe(rootId);
      for (const entry of index.entries) index.setStat(entry);
      writeFileSync(file, index.serialise());
      expect(splitNul(gitBytes(root, ['ls-files', '-t', '-z']))).toEqual(paths.map((path) => `H ${path}`));
    });
    fc.assert(readsAsGitDoes, seeded(5));

    const whole = readFileSync(file);
    const isRefusedOrRead = fc.property(fc.nat(whole.length - 1), anyBytes(4, 1), fc.boolean(), (at, noise, isCut) => {
      const damaged = isCut ? whole.subarray(0, at) : Buffer.concat([whole.subarray(0, at), noise, whole.subarray(at + noise.length)]);
      survives(() => new IndexFile(damaged, format), /GIT_FAILED/);
    });
    fc.assert(isRefusedOrRead, seeded(200));
  });

  test('a snapshot has the id that git gives the same files', async () => {
    const [{ root, blob, fill }, store] = [indexed(format), await newStore(format)];
    const agrees = fc.asyncProperty(anyPaths, async (paths) => {
      fill(paths);
      const id = await withChanges(
        store,
        store.empty,
        paths.map((path) => ({ path, to: { mode: FILE, id: blob } })),
      );
      expect(id).toBe(git(root, 'write-tree'));
      const bytes = gitBytes(root, ['cat-file', 'tree', id]);
      expect(Listing.empty.with(new Listing(bytes, id.length / 2), id.length / 2).bytes).toEqual(bytes);
      expect(() => new Listing(bytes.subarray(0, -1), id.length / 2)).toThrow(RangeError);
    });
    await fc.assert(agrees, seeded(12));
  });
});

test('tracked paths are found, and two lists compared, whatever their bytes', async () => {
  const { root, fill } = indexed();
  const read = (paths: string[]) => (fill(paths), TrackedPaths.read({ cwd: root }));
  const agrees = fc.asyncProperty(anyPaths, anyPaths, async (mine, theirs) => {
    const [a, b] = [await read(mine), await read(theirs)];
    for (const path of [...mine, ...theirs].flatMap((one) => [one, ...ancestorsOf(one)])) {
      expect([a.has(path), a.hasBelow(path)]).toEqual([mine.includes(path), mine.some((one) => one.startsWith(`${path}/`))]);
    }
    expect(a.differences(b)).toEqual(
      inGitOrder([...mine.filter((path) => !theirs.includes(path)), ...theirs.filter((path) => !mine.includes(path))]),
    );
  });
  await fc.assert(agrees, seeded(15));
});

test('each path gets its own ignore verdict, however the answers are cut', async () => {
  const check = new IgnoreCheck({ cwd: repository(scratch(), { '.gitignore': '*a\n!*ba\n' }) });
  onTestFinished(() => check.stop());
  const matches = (path: string) => /a$/.test(baseName(path)) && !/ba$/.test(baseName(path));
  const agrees = fc.asyncProperty(fc.array(anyPaths, { minLength: 1, maxLength: 3 }), anyChunking, async (questions, sizes) => {
    chunking.sizes = sizes;
    const answers = await Promise.all(questions.map((paths) => check.ignored(paths)));
    expect(answers).toEqual(questions.map((paths) => paths.map((path) => [...ancestorsOf(path), path].some(matches))));
  });
  await fc.assert(agrees, seeded(100));
});

test('objects come back whole, and a missing one fails alone, however the answers are cut', async () => {
  const store = await newStore();
  const reader = new Objects(store.git, 'sha1');
  onTestFinished(() => reader.rest());
  const content = fc.oneof(
    anyBytes(600),
    fc.constantFrom('', '\n', `${'0'.repeat(40)} missing\n`).map((text) => Buffer.from(text)),
    fc.constant(undefined),
  );
  const agrees = fc.asyncProperty(fc.array(content, { maxLength: 8 }), anyChunking, async (contents, sizes) => {
    chunking.sizes = sizes;
    const ids = contents.map((bytes) => (bytes ? store.putBlob(bytes) : 'f'.repeat(40)));
    await store.save();
    const streamed = ids.map((id) => {
      const chunks: Buffer[] = [];
      return reader
        .stream(id, (chunk) => chunks.push(chunk))
        .then(
          () => Buffer.concat(chunks),
          ({ code }) => code,
        );
    });
    expect(await Promise.all(streamed)).toEqual(contents.map((bytes) => bytes ?? 'NOT_FOUND'));
  });
  await fc.assert(agrees, seeded(60));
});

test('line counts and renames are read for any path, however the answers are cut', async () => {
  const store = await newStore();
  const agrees = fc.asyncProperty(anyPaths, anyChunking, async ([moved = '', ...added], sizes) => {
    chunking.sizes = sizes;
    const file = (text: string) => ({ mode: FILE, id: store.putBlob(Buffer.from(text)) });
    const from = await withChanges(store, store.empty, [{ path: 'was here', to: file('moved\n') }]);
    const to = await withChanges(store, store.empty, [
      { path: moved, to: file('moved\n') },
      ...added.map((path, at) => ({ path, to: file(at % 2 ? '\0' : 'x\n'.repeat(at)) })),
    ]);
    const changes = await diff(store, from, to);
    const [first, second] = await Promise.all([describeChanges(store, from, to, changes), describeChanges(store, from, to, changes)]);
    const expected = [
      { path: moved, oldPath: 'was here', status: 'renamed', added: 0, removed: 0 },
      ...added.map((path, at) => ({ path, status: 'added', ...(at % 2 ? { binary: true } : { added: at, removed: 0 }) })),
    ];
    expect(new Set(first)).toEqual(new Set(expected));
    expect(second).toEqual(first);
  });
  await fc.assert(agrees, seeded(40));
});

test("a log's commits are read with their files, whatever the subjects and paths look like", () => {
  const { root, blob, fill } = indexed();
  const subject = fc.constantFrom('plain', `:100644 100644 ${blob} ${blob} M`, `${blob} subject`, '文');
  const agrees = fc.property(anyPaths, subject, (some, text) => {
    const paths = [...some, `${blob} a name`, `:100644 100644 ${blob} ${blob} A`];
    fill(paths);
    const rootId = git(root, 'write-tree');
    const first = git(root, 'commit-tree', rootId, '-m', text);
    const empty = git(root, 'commit-tree', rootId, '-p', first, '-m', '');
    const output = gitBytes(root, ['log', '-z', '--raw', '--no-abbrev', '--no-renames', '--format=%H %s', empty]);
    expect(parseLog(output)).toEqual([
      { id: empty, subject: '', files: new Map() },
      { id: first, subject: text, files: new Map(paths.map((path) => [path, { mode: FILE, id: blob }])) },
    ]);
  });
  fc.assert(agrees, seeded(10));
});

test('garbage is refused, and never hangs a parser', () => {
  const fragment = fc.constantFrom('\0', '1\t2\t', '-\t-\t', 'name', '100644 ', `${'a'.repeat(40)} `, ':1 2 a b M', '\n').map(pathToBytes);
  const garbage = fc.array(fc.oneof(fragment, anyBytes(30)), { maxLength: 12 }).map((parts) => Buffer.concat(parts));
  const parsers = [parseNumstat, parseLog, (bytes: Buffer) => new Listing(bytes, 20)];
  fc.assert(
    fc.property(garbage, (bytes) => parsers.forEach((parse) => survives(() => parse(bytes), /^RangeError/))),
    seeded(2000),
  );
});
