import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  closeSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { engine } from '../support/engine';
import { git, repository, scratch, write } from '../support/folders';
import { project } from '../support/threads';

const path = fc.array(fc.constantFrom('a', 'b', 'c', 'x.log'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const rules = fc.subarray(['*.log', 'b/', '/a', 'c/*', '!c/a', '!x.log', '.gitignore']).map((lines) => `${lines.join('\n')}\n`);
const step = fc.record({
  kind: fc.constantFrom(
    'write',
    'write',
    'write',
    'append',
    'remove',
    'rename',
    'replace',
    'link',
    'chmod',
    'ignore',
    'exclude',
    'track',
    'untrack',
    'moveAway',
  ),
  path,
  other: path,
  rules,
  text: fc.constantFrom('1', '2', '3'),
});
type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;

function perform(root: string, outside: string, { kind, path, other, rules, text }: Step) {
  const [here, there] = [join(root, path), join(root, other)];
  const put = (file: string, content: string) => (mkdirSync(dirname(file), { recursive: true }), writeFileSync(file, content));
  try {
    if (kind === 'write') put(here, text);
    if (kind === 'append') appendFileSync(here, text);
    if (kind === 'remove') rmSync(here, { recursive: true });
    if (kind === 'rename') renameSync(here, there);
    if (kind === 'replace') rmSync(here, { recursive: true, force: true });
    if (kind === 'replace') put(join(here, other), text);
    if (kind === 'link') symlinkSync(join(outside, 'nowhere'), here);
    if (kind === 'chmod') chmodSync(here, text === '1' ? 0o700 : 0o755);
    if (kind === 'ignore') put(join(dirname(here), '.gitignore'), rules);
    if (kind === 'exclude') put(join(root, '.git/info/exclude'), rules);
    if (kind === 'track') git(root, 'add', '-f', path);
    if (kind === 'untrack') git(root, 'rm', '-rqf', '--cached', path);
    if (kind === 'moveAway') renameSync(here, join(outside, `moved-${readdirSync(outside).length}`));
  } catch {
    // a random step often does not fit the files that are there
  }
}

/** What git itself makes of the files, hashing every one. */
function hashedByGit(root: string, data: string) {
  const script = `export GIT_INDEX_FILE="$0"; rm -f "$0"
    (unset GIT_INDEX_FILE; git ls-files -z -co --exclude-standard) | while IFS= read -r -d '' file; do
      if [ -f "$file" ] || [ -L "$file" ]; then printf '%s\\0' "$file"; fi
    done | git update-index --add -z --stdin && git write-tree`;
  return spawnSync('bash', ['-c', script, join(data, 'index')], { cwd: root, encoding: 'utf8' }).stdout.trim();
}

const queueLength = process.platform === 'linux' ? Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')) : 16_384;

describe('a snapshot equals one hashed from scratch', () => {
  test.each([1, 2])('through random changes to files, folders, ignore rules and the index (seed %i)', async (seed) => {
    const data = scratch();
    const root = repository(join(data, 'project'), { 'a/a': '0', 'b/c/x.log': '0', c: '0' });
    const { store, open } = await engine(root, data);
    const [watched, scanned] = [open(true), open(false)];
    const ids = new Set<string>();

    for (const batch of fc.sample(fc.array(step, { minLength: 1, maxLength: 6 }), { seed, numRuns: 60 })) {
      for (const one of batch) perform(root, data, one);
      const fresh = open(false);
      const expected = await fresh.capture();
      await fresh.release();
      expect(await watched.capture(), JSON.stringify(batch)).toEqual(expected);
      expect(await scanned.capture(), JSON.stringify(batch)).toEqual(expected);
      ids.add(expected.id).add(expected.omitted);
      expect(expected.id, JSON.stringify(batch)).toBe(hashedByGit(root, data));
    }
    expect(ids.size).toBeGreaterThan(30);
    expect(watched.isWatched).toBe(process.platform === 'linux');
    ids.delete(store.empty); // git knows it without a file
    expect(git(store.path, 'fsck', '--strict', '--no-dangling', ...ids)).toBe('');
  });

  test('after a flood that overflowed the event queue while the backend was stopped', async () => {
    const { backend, start } = project({ 'busy/a': '', 'busy/b': '', 'quiet/file': 'old', 'moved/file': 'old' });
    const [flooded, bystander] = [await start(), await start()];
    await Promise.all([flooded.changes(), bystander.changes()]);

    process.kill(backend.pid, 'SIGSTOP');
    try {
      // The kernel merges an event with the one before it, so two files take turns.
      for (let event = 0; event < queueLength + 100; event++) closeSync(openSync(join(flooded.tree, event % 2 ? 'busy/a' : 'busy/b'), 'w'));
      write(flooded.tree, { 'quiet/file': 'new' });
      renameSync(join(bystander.tree, 'moved'), join(bystander.tree, 'elsewhere'));
      write(bystander.tree, { 'moved/other': 'new' });
    } finally {
      process.kill(backend.pid, 'SIGCONT');
    }
    expect(await flooded.changes()).toEqual(['modified quiet/file']);
    expect(await bystander.changes()).toEqual(['renamed moved/file elsewhere/file', 'added moved/other']);
    write(bystander.tree, { 'moved/later': 'the folder that replaced the old one is watched' });
    expect(await bystander.changes()).toContain('added moved/later');
  });

  test('once the system has no more watches to give', async () => {
    const files = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`folder${at}/file`, 'old']));
    const { backend, start } = project(files);
    // Lowering the system's own limit would hit every other program.
    const preload = join(backend.root, 'few-watches.cjs');
    writeFileSync(
      preload,
      `const fs = require('fs'); const { watch } = fs; let left = 20;
      fs.watch = (...args) => { if (left-- <= 0) throw Object.assign(new Error('ENOSPC: limit for number of file watchers reached'), { code: 'ENOSPC' }); return watch(...args); };`,
    );
    backend.env.NODE_OPTIONS = `--require=${JSON.stringify(preload)}`;
    const thread = await start();
    for (const round of ['new', 'newer']) {
      write(thread.tree, Object.fromEntries(Object.keys(files).map((file) => [file, round])));
      expect(await thread.changes()).toHaveLength(12);
      write(thread.tree, files);
      expect(await thread.changes()).toEqual([]);
    }
    if (process.platform === 'linux') expect(backend.log).toContain('so it will be scanned');
  });

  test('at the end of a run, for a write through a hard link, which sends no event', async () => {
    const { backend, start } = project({ 'folder/file': 'old' });
    const thread = await start();
    linkSync(join(thread.tree, 'folder/file'), join(backend.root, 'outside'));
    expect(await thread.changes()).toEqual([]);
    writeFileSync(join(backend.root, 'outside'), 'new');
    expect((await thread.sh('true')).changeset.files).toMatchObject([{ path: 'folder/file' }]);
  });
});
