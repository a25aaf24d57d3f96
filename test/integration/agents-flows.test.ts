import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { isLocked, testModel } from '../support/agent-thread';
import { contents, git, read, write } from '../support/folders';
import { project } from '../support/threads';

async function piProject(options: Parameters<typeof project>[1] = {}) {
  const model = await testModel();
  const config = { agents: { pi: { baseUrl: model.url, model: 'scripted-a' } }, verify: { commands: ['grep two a.txt'] } };
  const { start, ...rest } = project({ 'a.txt': 'one\n' }, { config, ...options });
  return { ...rest, model, thread: await start({ choice: { agent: 'pi', mode: 'all' } }) };
}

describe('pi in the backend', () => {
  it('asks before an edit, hears of a restore, and forks with only the earlier history', async () => {
    const { model, thread, path } = await piProject({ facts: { answers: 'all' } });
    const asked = thread.sh('APPLE [[edit a.txt | one | two]]', { choice: { mode: 'ask' } });
    const question = await vi.waitUntil(
      async () => (await thread.call('thread/get')).prompts[0]?.items.find(({ kind }: any) => kind === 'question'),
      20_000,
    );
    expect(question).toMatchObject({ lands: 'tree', edits: [{ path: 'a.txt', newText: 'two\n' }] });
    await thread.call('run/answer', { question: question.id, option: 'allow' });
    await asked;

    await thread.sh('BANANA [[read a.txt]] [[verify]] [[write b.txt | b]]', { choice: { mode: 'all' } });
    expect(model.last().text).toMatch(/\[staged: modified[^]*passed/i);
    await thread.restore({ prompt: 2 });
    await thread.sh('CHERRY');
    expect(model.last().messages.at(-2)!.text).toMatch(/prompt 2/);

    const fork = await thread.fork({ prompt: 2 });
    await thread.call('thread/delete', { confirm: (await thread.call('thread/deletePreview')).token });
    await fork.sh('[[write c.txt | c]]');
    expect(model.last().text).toContain('APPLE');
    expect(model.last().text).not.toMatch(/BANANA|CHERRY|<transcript>/);
    await fork.land();
    expect(contents(path)).toEqual({ 'a.txt': 'two\n', 'c.txt': 'c' });
  });

  it('resolves the conflict that an update left, after which the work lands', async () => {
    const { model, thread, path } = await piProject();
    // The scripted model takes its lines from the prompt, which lists the conflicting paths. So this file's name is its script.
    const file = '[[bash for f in *bash*; do echo both > "$f"; done]]';
    write(thread.tree, { [file]: 'theirs\n' });
    write(path, { [file]: 'mine\n' });
    expect((await thread.update()).conflicts).toMatchObject([{ path: file, why: 'text' }]);
    expect(await thread.call('run/resolveConflicts')).toMatchObject({ stopReason: 'end_turn' });
    expect(model.last().text).toContain('conflict markers');
    expect([await thread.call('changeset/conflicts'), read(path, file)]).toEqual([[], 'mine\n']);
    await thread.land();
    expect(read(path, file)).toBe('both\n');
  });

  it('is continued after the backend was killed, and what it had started is ended', async () => {
    const { model, thread, backend } = await piProject();
    const lock = join(backend.root, 'alive');
    const isHeld = () => isLocked(lock);
    const cutOff = thread
      .call('run/ask', { text: `[[bash echo once >> log.txt; flock ${lock} sleep 600 >/dev/null 2>&1 &]] [[pause]] [[write b.txt | b]]` })
      .catch(() => undefined);
    await model.paused();
    await expect.poll(isHeld).toBe(true);
    await backend.kill();
    await cutOff;

    expect(await thread.call('thread/summary')).toMatchObject({ state: 'cutOff', recordedModel: 'scripted-a' });
    await expect.poll(isHeld, { timeout: 10_000 }).toBe(false);
    expect(await thread.call('run/continue')).toMatchObject({ prompt: 1, stopReason: 'end_turn' });
    expect(model.last().text).not.toContain('<transcript>');
    expect(contents(thread.tree)).toEqual({ 'a.txt': 'one\n', 'log.txt': 'once\n', 'b.txt': 'b' });
  });

  it('writes one fork point for ten like prompts, and two forks differ only in their model', async () => {
    const { thread, backend } = await piProject();
    for (let count = 1; count <= 10; count++) await thread.sh(`[[write n.txt | ${count}]]`);
    expect((await thread.call('thread/forkPoint')).records).toHaveLength(1);

    const forks = [await thread.fork({ now: true }), await thread.fork({ now: true })];
    await Promise.all(forks.map((fork, at) => fork.sh('[[write who.txt | {model}]]', { choice: { model: `scripted-${'ab'[at]}` } })));
    const { differences, diffs } = await backend.call('thread/compare', { threads: forks.map(({ id }) => id) });
    expect(differences).toEqual([{ condition: 'model', values: ['scripted-a', 'scripted-b'] }]);
    expect(diffs[0].files.map(({ path }) => path)).toEqual(['who.txt']);
  });

  it("is sandboxed, cannot reach the backend's socket, and is told no when nobody can answer", async () => {
    const { thread, backend, path } = await piProject({ facts: { answers: 'none' } });
    await thread.sh(
      `[[bash echo x > ${path}/a.txt]] [[bash ls ${backend.home}/run]] [[bash echo b > b.txt && git add b.txt && git commit -qm work]]`,
    );
    const { prompts, isolation } = await thread.call('thread/get');
    expect(isolation.sandboxed).toBe(true);
    expect(prompts[0].items.slice(0, 3).map(({ status }: any) => status)).toEqual(['failed', 'failed', 'done']);
    expect(prompts[0].items.at(-1)).toMatchObject({ kind: 'remark', text: expect.stringContaining(thread.tree) });
    expect((await thread.call('run/ask', { text: `!echo x > ${path}/a.txt` })).error.message).toContain(thread.tree);
    expect([read(path, 'a.txt'), git(thread.tree, 'log', '-1', '--format=%s')]).toEqual(['one\n', 'work']);

    expect(await thread.sh('[[write c.txt | c]]', { choice: { mode: 'ask' } })).toMatchObject({ denied: ['Write c.txt'] });
    expect(existsSync(join(thread.tree, 'c.txt'))).toBe(false);
  });

  it('keeps a stored key out of every file in the home, the log included', async () => {
    const model = await testModel({ key: 'sk-right-secret' });
    const { backend, start } = project(
      { 'a.txt': 'one\n' },
      { env: { OPENAI_BASE_URL: model.url }, facts: { keys: { openai: 'sk-wrong-secret' } } },
    );
    const thread = await start({ choice: { agent: 'pi', mode: 'all' } });
    expect(await thread.call('run/ask', { text: 'Hello' })).toMatchObject({
      stopReason: 'error',
      error: { code: 'NO_MODEL', message: expect.stringContaining('refused the key') },
    });
    await backend.call('client/update', { keys: { openai: 'sk-right-secret' } });
    await thread.sh('[[bash env > env.txt]]');
    expect(read(thread.tree, 'env.txt')).toContain('OFFSHOOT_THREAD');
    expect(
      Object.entries(contents(backend.home))
        .filter(([, text]) => /sk-\w+-secret/.test(text))
        .map(([path]) => path),
    ).toEqual([]);
  });
});
