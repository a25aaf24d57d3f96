import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FaultyBackend, SMALL_DISK_BYTES } from '../soak/faulty-backend';
import { assertNoOrphans, observe, picture } from '../soak/inspect';
import { EVERY_CHANGE, stage, type ChangeKind, type Operation } from '../soak/scenarios';
import { sweep } from '../soak/sweep';
import { ROOT } from '../support/dist';
import { read, scratch, write } from '../support/folders';

const LONG = { timeout: 600_000 };
const OPERATIONS: Operation[] = ['land', 'undo landing', 'restore', 'update', 'new thread', 'archive', 'rebuild', 'delete and compaction'];

describe.concurrent.for(['EIO', 'ENOSPC'] as const)('%s', LONG, (fault) => {
  test.for(OPERATIONS)('at any write step of %s leaves it whole or absent, as its answer says', async (operation, { expect }) => {
    const { steps, failures } = await sweep({ operation, fault, changes: operation === 'land' ? EVERY_CHANGE : ['edit'] });
    expect(failures).toEqual([]);
    expect(steps.length).toBeGreaterThan(1);
  });
});

test.for(['edit.txt', 'added.txt'])('a save of %s at any step of a landing is kept', LONG, async (saved) => {
  const { steps, failures } = await sweep({
    operation: 'land',
    fault: 'save',
    saved,
    changes: ['edit', 'add'],
    only: '^(rename|link|unlink) #',
  });
  expect(failures).toEqual([]);
  expect(steps.join('\n')).toMatch(/rename .*\.old[^]*unlink .*\.old/);
});

const onSmallDisk = (folder: string) => [
  '--dev-bind',
  '/',
  '/',
  '--size',
  String(SMALL_DISK_BYTES),
  '--tmpfs',
  folder,
  '--setenv',
  'TMPDIR',
  folder,
];

test('on a disk that really is full, each operation is whole or absent', LONG, async () => {
  const operations: Operation[] = ['land', 'restore', 'new thread', 'delete and compaction'];
  const command = [process.execPath, '--require', 'tsx/cjs', 'test/soak/full-disk.ts', ...operations];
  const { stdout } = await promisify(execFile)('bwrap', [...onSmallDisk(scratch()), ...command], { cwd: ROOT });
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(results.map(({ operation, failures }) => [operation, failures])).toEqual(operations.map((operation) => [operation, []]));
  expect(results[0].steps.length).toBeGreaterThan(2);
});

describe('a landing that was cut off', () => {
  async function cutOffAt(step: string, changes: ChangeKind[] = ['edit', 'fileToFolder']) {
    const backend = new FaultyBackend({ config: { threads: { spares: 0 } } });
    onTestFinished(() => backend.dispose());
    const { project, changed } = stage(backend, changes);
    const thread = await changed();
    const before = await observe(backend, project);
    expect((await backend.struck({ fault: 'kill' }, { only: step }, () => thread.call('changeset/land'))).step).toBeDefined();
    await backend.kill();
    return { backend, project, thread, before };
  }

  test('is taken back once its checkout returns, before anything else is done there', async () => {
    const { backend, project, thread, before } = await cutOffAt('write .*log.jsonl');
    renameSync(project, `${project}-away`);
    await backend.start();
    renameSync(`${project}-away`, project);
    await thread.call('changeset/land');
    await backend.restart();
    expect(picture(project)).toEqual(picture(thread.tree));
    await backend.call('changeset/undo', { project });
    expect(picture(project)).toEqual(before.checkout);
    await assertNoOrphans(backend, project);
  });

  test('keeps what a program wrote to a file that was already moved aside', async () => {
    const { backend, project } = await cutOffAt('write .*history.jsonl');
    const displaced = Object.keys(picture(project)).find((path) => path.endsWith('-0.old'))!;
    appendFileSync(join(project, displaced), 'late\n');
    await assertNoOrphans(backend, project);
    const kept = Object.keys(picture(project)).find((path) => path.startsWith('edit.txt.offshoot-kept-'))!;
    expect([read(project, 'edit.txt'), read(project, kept)]).toEqual(['new\n', 'old\nlate\n']);
  });

  test('and cannot be taken back yet blocks other work there, until there is room', async () => {
    const { backend, project, thread, before } = await cutOffAt('write .*log.jsonl', ['folderToLink']);
    const { error } = await backend.struck({ fault: 'ENOSPC' }, { only: 'mkdir .*shrinks' }, () => backend.call('thread/new', { project }));
    expect(error).toMatchObject({ code: 'DISK_FULL', message: expect.stringContaining('cannot be taken back yet') });
    await thread.call('changeset/update');
    expect(picture(project)).toEqual(before.checkout);
  });

  test('never takes a file that the user has put into one of its new folders', async () => {
    const { backend, project } = await cutOffAt('write .*log.jsonl');
    write(project, { 'grows/mine': 'mine\n' });
    mkdirSync(join(project, 'empty'));
    await assertNoOrphans(backend, project);
    expect(Object.keys(picture(project))).toEqual(['edit.txt', 'empty', 'grows', 'grows/mine', 'kept.txt']);
  });
});
