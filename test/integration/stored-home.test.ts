import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Home } from '../../server/system/home';
import { FORMAT } from '../../server/threads/log';
import { fixtureFile, shownBy, unpack } from '../fixtures/stored-home';
import { assertNoOrphans, assertStored, picture } from '../soak/inspect';
import { testBackend } from '../support/backend';
import { contents, read } from '../support/folders';
import { anyBytes, seeded } from '../support/fuzz';
import { drive, refusal } from '../support/threads';

function stored(format = FORMAT) {
  const backend = testBackend();
  const shown = unpack(fixtureFile(format), backend.root);
  const [home, project] = [new Home(backend.home), join(backend.root, 'repository')];
  const threads = shown.flatMap((one) => one.threads);
  const thread = (title: string) =>
    threads.filter((one) => one.title === title).map((one) => drive(backend, { ...one, id: one.thread }))[0]!;
  const logOf = (id: string) => join(home.threads, id, 'log.jsonl');
  return { backend, home, project, shown, threads, thread, logOf };
}

test.for(Array.from({ length: FORMAT }, (_, older) => older + 1))(
  'a home of format %i opens whole, and work in it goes on',
  async (format) => {
    const { backend, project, shown, thread } = stored(format);
    expect(await shownBy(backend)).toMatchObject(shown);
    assertStored(
      backend,
      project,
      shown[0]!.threads.flatMap(({ snapshots }) => snapshots.map(({ id }) => id)),
    );

    await thread('Staged').restore({ undo: true });
    expect(contents(thread('Staged').tree)).toMatchObject({
      'a.txt': 'one\ntwo\n',
      'src/b.txt': 'b\n',
      'run.sh': '(x) true\n',
      link: '-> a.txt',
    });
    expect(await thread('Staged').call('changeset/verify')).toMatchObject({ status: 'passed', checks: [{ command: './run.sh' }] });
    await thread('Staged (fork)').land();
    expect(read(project, 'a.txt')).toBe('one\ntwo\n');
    await thread('Archived').call('thread/prepare');
    expect(read(thread('Archived').tree, 'archived.txt')).toBe('kept\n');
    await backend.call('changeset/undo', { project, landing: shown[0]!.history[0]!.id });
    expect(read(project, 'untracked.txt')).toBe('mine\n');
    await thread('Without a tree').restore({ prompt: 1 });
    expect(contents(join(backend.root, 'folder'))).toEqual({ 'notes.txt': 'notes\n' });
    expect(contents((await backend.call('thread/new', { project })).tree.path)).toEqual(contents(project));
    await assertNoOrphans(backend, project);
  },
);

test('a home of a newer format is refused untouched', async () => {
  const { backend } = stored();
  writeFileSync(join(backend.home, 'format'), `${FORMAT + 1}\n`);
  const before = picture(backend.home);
  expect(await refusal(backend.call('thread/list', {}))).toMatchObject({
    code: 'NEWER_FORMAT',
    message: expect.stringContaining('Update Offshoot'),
  });
  expect(picture(backend.home)).toEqual(before);
});

test('a thread of a newer format is listed, and neither opened, deleted nor compacted away', async () => {
  const { backend, home, project, thread, threads, logOf } = stored();
  const { id, call } = thread('Archived');
  writeFileSync(logOf(id), readFileSync(logOf(id), 'utf8').replace(`"format":${FORMAT}`, `"format":${FORMAT + 1}`));
  const before = picture(join(home.threads, id));
  for (const method of ['thread/prepare', 'thread/delete']) expect((await refusal(call(method))).code).toBe('NEWER_FORMAT');
  await thread('Undone').call('thread/delete', { confirm: (await thread('Undone').call('thread/deletePreview')).token });
  await backend.call('backend/settle', {});
  expect((await backend.call('thread/list', {})).find((listed) => listed.id === id)?.state).toBe('damaged');
  expect(picture(join(home.threads, id))).toEqual(before);
  assertStored(
    backend,
    project,
    threads.find((one) => one.thread === id)!.snapshots.map((snapshot) => snapshot.id),
  );
});

/** Every place in a JSON value, as the keys that lead to it. */
const placesIn = (value: any): string[][] =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[key], ...placesIn(value[key]).map((rest) => [key, ...rest])])
    : [];

/** Bytes overwritten, a line lost or repeated, or a value of the wrong type. */
function anyDamageTo(log: string) {
  const lines = log.split('\n').slice(0, -1);
  const row = fc.nat(lines.length - 1);
  const joined = (changed: string[]) => Buffer.from(`${changed.join('\n')}\n`);
  const withWrongValue = (line: string, pick: number, wrong: unknown) => {
    const entry = JSON.parse(line);
    const keys = placesIn(entry).filter(({ length }) => length < 3);
    const [outer, inner] = keys[pick % keys.length] as [string, string?];
    (inner ? entry[outer] : entry)[inner ?? outer] = wrong;
    return JSON.stringify(entry);
  };
  return fc.oneof(
    fc
      .tuple(fc.nat(log.length - 1), anyBytes(20, 1))
      .map(([at, noise]) => Buffer.concat([Buffer.from(log.slice(0, at)), noise, Buffer.from(log.slice(at + noise.length))])),
    row.map((at) => joined(lines.toSpliced(at, 1))),
    row.map((at) => joined(lines.toSpliced(at, 0, lines[at]!))),
    {
      weight: 6,
      arbitrary: fc
        .tuple(row, fc.nat(), fc.constantFrom(null, 7, 'text', [], {}, undefined))
        .map(([at, pick, wrong]) => joined(lines.with(at, withWrongValue(lines[at]!, pick, wrong)))),
    },
  );
}

test('damaged threads, in any number, hide no other and stop none', async () => {
  const { backend, home, project, thread, threads, logOf } = stored();
  const original = thread('Without a tree').id;
  const copies = fc.sample(anyDamageTo(readFileSync(logOf(original), 'utf8')), { ...seeded(400), unbiased: true }).map((log, n) => {
    const id = n.toString(16).padStart(8, '0');
    mkdirSync(join(home.threads, id));
    writeFileSync(logOf(id), log.toString('latin1').replaceAll(original, id), 'latin1');
    return id;
  });
  const listed = await backend.call('thread/list', {});
  expect(listed.map(({ id }) => id).sort()).toEqual([...copies, ...threads.map((one) => one.thread)].sort());
  const damaged = listed.filter(({ state }) => state === 'damaged');
  expect(damaged.length).toBeGreaterThan(50);
  for (const { problem, id } of damaged) expect(problem).toContain(id);

  await thread('Staged').sh('echo three >> a.txt');
  await thread('Staged').land();
  expect(read(project, 'a.txt')).toBe('one\ntwo\nthree\n');
  expect((await backend.call('storage/report', { project })).projects).toHaveLength(1);
  expect(copies.every((id) => existsSync(logOf(id)))).toBe(true);
});

test('a damaged history names its line, and keeps what it may name until it is repaired', async () => {
  const { backend, home, project, shown, thread } = stored();
  const file = join(home.project(project), 'history.jsonl');
  const whole = readFileSync(file, 'utf8');
  for (const line of ['{"type":"landed"', 'null', '\0\0\0', '{"type":"landed"}', '{"type":"landed","id":7,"files":null}']) {
    writeFileSync(file, `${line}\n${whole}`);
    expect(await refusal(backend.call('changeset/history', { project }))).toMatchObject({ code: 'DAMAGED_DATA', file, line: 1 });
  }
  writeFileSync(file, whole.replace(/\{(?=.*\n$)/, ''));
  await thread('Undone').call('thread/delete', { confirm: (await thread('Undone').call('thread/deletePreview')).token });
  await backend.call('backend/settle', {});

  writeFileSync(file, whole);
  appendFileSync(file, '{"type":"undone","landing":"torn');
  await backend.call('changeset/undo', { project, landing: shown[0]!.history[0]!.id });
  expect(read(project, 'untracked.txt')).toBe('mine\n');
  expect((await backend.call('changeset/history', { project })).map(({ undone }) => undone)).toEqual([true, true]);
});
