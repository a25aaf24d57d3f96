import { describe, expect, onTestFinished, test } from 'vitest';
import { contents, read, write } from '../support/folders';
import { eventually, SHARED } from '../support/project-steps';
import { refusal, sharedBackend, shell } from '../support/threads';

const make = sharedBackend({ config: { threads: { sandbox: 'off' }, limits: { untrackedFileBytes: 1000 } } });
const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'tools/deps.sh': '' };
const WORK = 'echo agent >> a.txt';

interface Given {
  checks?: string[];
  config?: { threads?: object; verify?: object };
  trusted?: boolean;
  /** What the user has done before the thread starts, and what they do after. */
  setUp?: string;
  meanwhile?: string;
}

async function checked({ checks = ['true'], config, trusted = true, setUp, meanwhile }: Given = {}) {
  const settings = JSON.stringify({ ...config, verify: { commands: checks, ...config?.verify } });
  const made = make({ ...FILES, [SHARED]: settings }, { setUp });
  if (trusted) await made.backend.call('project/trust', { project: made.path });
  const thread = await made.start();
  if (meanwhile) shell(made.path, meanwhile);
  const auto = async (text: string) => (await thread.call('run/ask', { text, changeset: 'auto' })).changeset;
  return { ...made, thread, auto };
}

describe('an unattended changeset', () => {
  test("lands when the checks pass on it together with the user's newer work", async () => {
    const { backend, path, thread, auto } = await checked({
      checks: ['grep agent a.txt', 'grep newer b.txt'],
      meanwhile: 'echo newer >> b.txt',
    });
    const outcome = await auto(WORK);
    expect(outcome).toMatchObject({ outcome: 'landed', files: [{ path: 'a.txt' }], stagedAt: null, verify: { status: 'passed' } });
    expect([read(path, 'a.txt'), await thread.changes()]).toEqual(['a\nagent\n', []]);
    expect(await backend.call('changeset/history', { project: path })).toMatchObject([{ id: outcome.landing }]);
  });

  test.each<[string, string, Given]>([
    ['it is empty', 'true', {}],
    ['the checkout already has it', WORK, { meanwhile: WORK }],
  ])('is dropped when %s', async (_, command, given) => {
    const { backend, path, auto } = await checked(given);
    expect(await auto(command)).toMatchObject({ outcome: 'dropped', stagedAt: null });
    expect(await backend.call('changeset/history', { project: path })).toEqual([]);
  });

  test.each<[string, string, Given, string]>([
    ['the run failed', `${WORK}; false`, {}, 'did not end normally'],
    ['no checks are declared', WORK, { checks: [] }, 'No checks'],
    ['the project is not trusted', WORK, { trusted: false }, 'No checks'],
    ['a check fails', WORK, { checks: ['false', 'true'] }, '1 of 2 checks failed'],
    ["a check fails on the user's newer work", WORK, { checks: ['test ! -e mine'], meanwhile: 'touch mine' }, 'failed'],
    ['a check changes the files', WORK, { checks: ['echo formatted >> a.txt'] }, 'changed while the checks ran'],
    ['the checks would see a file that cannot land', `${WORK}; head -c 2000 /dev/zero > huge`, {}, 'huge'],
    [
      'the checks would see a file that was ignored',
      `${WORK}; rm .gitignore; mkdir gen; touch gen/new`,
      { setUp: 'echo gen/ > .gitignore; git add -A; git commit -qm ignore; mkdir gen' },
      'gen/new',
    ],
    ['it touches a manifest', `${WORK}; echo {} > package.json`, {}, 'package.json'],
    ['it changes the checks', `${WORK}; echo {} > ${SHARED}`, {}, SHARED],
    ['it conflicts', WORK, { meanwhile: 'echo mine >> a.txt' }, 'conflicts with your changes to a.txt'],
    ['it undoes carried-in work', `git reset --hard; ${WORK}`, { setUp: 'echo mine >> b.txt' }, 'undo uncommitted work'],
    ['the checkout is on another branch', WORK, { meanwhile: 'git checkout -qb other' }, 'other'],
    ['the checkout is in a merge', WORK, { meanwhile: 'git rev-parse HEAD > .git/MERGE_HEAD' }, 'merge'],
  ])('is kept, with the reason, when %s', async (_, command, given, why) => {
    const { path, thread, auto } = await checked(given);
    const before = contents(path);
    expect(await auto(command)).toMatchObject({ outcome: 'kept', why: expect.stringContaining(why), stagedAt: thread.tree });
    expect(contents(path)).toEqual(before);
    expect(await thread.changes()).toContain('modified a.txt');
    expect((await thread.call('thread/get')).notices.at(-1).text).toContain(why);
  });

  test('is kept when the user edits one of its files during the checks', async () => {
    const { path, auto } = await checked({ checks: ['echo mine >> "$OFFSHOOT_REAL_TREE/a.txt"'] });
    expect(await auto(WORK)).toMatchObject({ outcome: 'kept', conflicts: [{ path: 'a.txt' }], refusal: { code: 'PATCH_CONFLICT' } });
    expect(read(path, 'a.txt')).toBe('a\nmine\n');
  });

  test('is held during the checks, and kept when they are stopped', async () => {
    const { path, thread, auto } = await checked({ checks: ['exec sleep 600'] });
    const outcome = auto(WORK);
    await eventually(async () => expect((await thread.call('thread/get')).verify?.status).toBe('running'));
    expect((await refusal(thread.land())).code).toBe('RUN_ACTIVE');
    await thread.call('run/cancel');
    expect([await outcome, read(path, 'a.txt')]).toMatchObject([{ outcome: 'kept', why: 'The checks were stopped.' }, 'a\n']);
  });

  test('never lands with keep, which is the default; plan mode and trees off refuse the option', async () => {
    const { path, thread, start } = await checked();
    for (const changeset of ['keep', undefined]) expect((await thread.sh(WORK, { changeset })).changeset.outcome).toBe('kept');
    const refused = await refusal(thread.call('run/ask', { text: WORK, changeset: 'keep', choice: { mode: 'plan' } }));
    expect(refused).toMatchObject({ code: 'BAD_REQUEST', message: expect.stringContaining('no changeset') });
    expect((await refusal((await start({ tree: 'off' })).sh(WORK, { changeset: 'auto' }))).code).toBe('BAD_REQUEST');
    expect(read(path, 'a.txt')).toBe('a\n');
  });
});

describe('verify', () => {
  test("runs every check in the tree with the asker's environment, and its result goes stale with the files", async () => {
    const { backend, thread } = await checked({ checks: ['echo broken; exit 3', 'echo "$MINE $PWD"'] });
    await thread.sh(WORK);
    const client = await backend.connect({ env: { ...backend.env, MINE: 'mine' } });
    onTestFinished(() => client.close());
    expect(await client.call('changeset/verify', { thread: thread.id })).toMatchObject({
      status: 'failed',
      stale: false,
      checks: [
        { outcome: 'failed', exitCode: 3, output: 'broken\n' },
        { outcome: 'passed', output: `mine ${thread.tree}\n` },
      ],
    });
    const isStale = async () => [(await thread.call('changeset/get')).verify.stale, (await thread.call('thread/get')).verify.stale];
    write(thread.tree, { 'b.txt': 'edited\n' });
    expect(await isStale()).toEqual([true, true]);
    await thread.drop({ files: ['b.txt'] });
    expect(await isStale()).toEqual([false, false]);
  });

  test('says so when no checks are declared', async () => {
    const { thread } = await checked({ checks: [] });
    expect(await thread.call('changeset/verify')).toMatchObject({ status: 'none', checks: [] });
  });

  test('names the manifests that the changeset touches, right after its headline', async () => {
    const config = { threads: { setup: ['sh ./tools/deps.sh'] }, verify: { dependencies: ['*.deps', '/vendor/'] } };
    const { thread } = await checked({ config });
    await thread.call('tree/awaitSetup');
    const manifests = [SHARED, 'Cargo.lock', 'sub/go.mod', 'sub/my.deps', 'tools/deps.sh', 'vendor/lib/x'];
    write(thread.tree, Object.fromEntries([...manifests, 'a.txt', 'sub/vendor/x', 'package.json.md'].map((file) => [file, '#'])));
    const report = await thread.call('changeset/verify');
    expect([report.manifests, (await thread.call('changeset/get')).manifests]).toEqual([manifests, manifests]);
    expect(report.summary.split('\n')).toEqual(['The check passed.', expect.stringContaining('Cargo.lock')]);
  });
});
