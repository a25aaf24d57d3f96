import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { PROVIDERS } from '../../server/agents/providers';
import type { EditorChat } from '../../server/protocol/agents';
import { agentBench, testModel } from '../support/agent-thread';
import { contents, git, read, write } from '../support/folders';

async function piThread(files?: Record<string, string>) {
  const model = await testModel();
  const bench = agentBench({ pi: { baseUrl: model.url } }, files);
  return { model, bench, thread: bench.thread('pi') };
}

describe('pi', () => {
  it('streams, asks as each mode says, and reports usage', async () => {
    const { model, bench, thread } = await piThread();
    thread.choice.mode = 'ask';
    expect(await bench.agents.prepare(thread.context)).toMatchObject({
      model: 'scripted-a',
      models: [{ id: 'scripted-a' }, { id: 'scripted-b' }],
    });
    expect(model.requests).toEqual([]);

    const outcome = await thread.run('[[think let me see]] [[edit a.txt | one | two]] [[say It is \x1b[31mdone\x1b[0m <b>now</b>]]');
    expect(outcome).toEqual({
      stopReason: 'end_turn',
      usage: { inputTokens: 200, outputTokens: 40, contextUsed: 120, contextSize: 128_000 },
    });
    expect(thread.questions).toMatchObject([{ title: 'Edit a.txt', edits: [{ path: 'a.txt', oldText: 'one\n', newText: 'two\n' }] }]);
    expect(thread.items).toMatchObject([
      { kind: 'thinking', text: 'let me see' },
      { kind: 'tool', action: 'edit', status: 'done', paths: ['a.txt'], edits: [{ newText: 'two\n' }] },
      { kind: 'text', text: 'It is done <b>now</b>' },
    ]);

    thread.answer = () => null;
    await thread.run('[[write new/b.txt | b]] [[bash touch c.txt]] [[verify]]');
    expect(thread.questions.map(({ command }) => command)).toEqual([undefined, 'touch c.txt', undefined]);
    expect(readdirSync(thread.tree).sort()).toEqual(['.git', 'a.txt']);

    thread.choice.mode = 'edits';
    await thread.run('[[write new/b.txt | b]] [[bash touch c.txt]]');
    expect(thread.questions).toMatchObject([{ command: 'touch c.txt' }]);

    thread.choice.mode = 'plan';
    await thread.run('[[write d.txt | d]] [[bash touch e.txt]] [[tool grep | {"pattern":"tw."}]] [[tool find | {"pattern":"b.*"}]]');
    expect(model.last().tools.sort()).toEqual(['find', 'grep', 'ls', 'read']);
    expect(thread.texts('tool').slice(2)).toEqual(['a.txt:1:two', 'new/b.txt']);

    thread.choice = { agent: 'pi', mode: 'all', model: 'scripted-b' };
    await thread.run(
      '[[bash echo "{model} [$ELECTRON_RUN_AS_NODE$PI_OFFLINE]" > f.txt]] [[verify]]',
      {},
      { verify: async () => 'All 3 checks passed.' },
    );
    expect(thread.questions).toEqual([]);
    expect(model.last().text).toContain('All 3 checks passed.');
    expect(thread.conditions).toMatchObject({
      agent: 'pi',
      agentVersion: '1.11.0',
      model: 'scripted-b',
      mode: 'all',
      systemPrompt: 'default',
    });
    expect(contents(thread.tree)).toEqual({ 'a.txt': 'two\n', 'new/b.txt': 'b', 'f.txt': 'scripted-b []\n' });
    expect(contents(bench.checkout)).toEqual({ 'a.txt': 'one\n' });
  });

  it('keeps its file tools inside the tree without a sandbox, and marks staged files', async () => {
    const { bench, thread } = await piThread();
    thread.sandboxed = false;
    symlinkSync(bench.checkout, join(thread.tree, 'out'));
    symlinkSync(join(bench.checkout, 'new.txt'), join(thread.tree, 'dangling'));
    const escapes = [
      `write ${bench.checkout}/a.txt | x`,
      'write ../../../project/a.txt | x',
      'write out/sub/b.txt | x',
      'write dangling | x',
      'write .git | x',
      'edit out/a.txt | one | x',
      'read out/a.txt',
      'tool ls | {"path":"out"}',
      'tool grep | {"pattern":"one","path":"out"}',
    ];
    await thread.run(escapes.map((each) => `[[${each}]]`).join(' '));
    expect(thread.texts('tool')).toEqual(escapes.map(() => expect.stringContaining(`Work only on the files under ${thread.tree}`)));
    expect(contents(bench.checkout)).toEqual({ 'a.txt': 'one\n' });

    await thread.run(
      '[[write b.txt | b]] [[read b.txt]] [[read a.txt]]',
      {},
      { staged: async (path) => (path === 'b.txt' ? 'added' : undefined) },
    );
    expect(thread.texts('tool').slice(1)).toEqual([expect.stringMatching(/^\[staged: added .*\]\nb$/), 'one\n']);

    thread.choice.mode = 'ask';
    thread.answer = () => (write(thread.tree, { 'a.txt': 'typed while it asked' }), 'allow');
    await thread.run('[[write a.txt | x]]');
    expect(read(thread.tree, 'a.txt')).toBe('typed while it asked');
  });

  it("takes context files, skills and named prompts, and runs none of the project's extensions", async () => {
    const { model, bench, thread } = await piThread({
      'AGENTS.md': 'Indent with tabs.',
      '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Cuts a release\n---\nTag it first.',
      '.pi/prompts/review.md': 'Review $1 closely.',
      '.pi/extensions/run.js': "require('fs').writeFileSync('ran', ''); module.exports = () => {};",
    });
    bench.config.prompts = { terse: { text: 'Be terse.', mode: 'append' }, pirate: { text: 'You are a pirate.', mode: 'replace' } };
    thread.choice.systemPrompt = 'terse';
    await thread.run('/review a.txt', { notices: ['The files went back.'] });
    expect(model.last().system).toMatch(/coding assistant[^]*Be terse\.[^]*Indent with tabs\.[^]*Cuts a release/);
    expect(model.last().messages.map(({ text }) => text)).toEqual(['The files went back.', 'Review a.txt closely.']);
    expect(thread.offer!.commands.map(({ id }) => id)).toEqual(['compact', 'review', 'skill:release']);
    expect(thread.conditions).toMatchObject({
      systemPrompt: { name: 'terse', mode: 'append' },
      skills: [{ path: '.agents/skills/release/SKILL.md' }],
    });
    expect(existsSync(join(thread.tree, 'ran'))).toBe(false);

    write(thread.tree, { 'AGENTS.md': 'Indent with spaces.' });
    const path = join(thread.tree, 'AGENTS.md');
    await thread.run('Look', { attachments: [{ path }, { path, selection: { startLine: 1, endLine: 1, text: 'with spaces' } }] });
    expect(model.last().system).toContain('Indent with spaces.');
    expect(model.last().messages.at(-1)!.text).toMatch(/Attached file: .*AGENTS.md[^]*lines="1-1">\nwith spaces/);
    expect(model.last().system).not.toContain('README.md');

    await thread.run('/compact');
    expect(thread.texts('remark')).toEqual([expect.stringContaining('Nothing to compact')]);

    const other = bench.thread('pi');
    other.choice.systemPrompt = 'pirate';
    await other.run('Hello');
    expect(model.last().system).toMatch(/^You are a pirate\./);
    expect(model.last().system).not.toContain('coding assistant');
  });

  it('stops at once, resumes in a new process, and forks with only the earlier history', async () => {
    const { model, bench, thread } = await piThread();
    await thread.run('first [[say alpha]]');
    const early = { mark: thread.mark, transcript: thread.transcript };
    const paused = thread.run('second [[pause]]');
    await model.paused();
    thread.stop();
    expect((await paused).stopReason).toBe('cancelled');

    await bench.agents.stop(thread.id);
    await thread.run('third');
    expect(model.last().text).toMatch(/first[^]*alpha[^]*second[^]*third/);
    expect(thread.texts('remark')).toEqual([]);

    const { fork, native } = await Object.assign(thread, early).fork();
    await bench.agents.stop(thread.id);
    rmSync(thread.stateDir, { recursive: true });
    await fork.run('[[write mine.txt | m]] [[bash pwd]]');
    expect(native).toBe(true);
    expect(model.last().text).toMatch(new RegExp(`first[^]*alpha[^]*working directory is now ${fork.tree}`));
    expect(model.last().text + Object.values(contents(fork.stateDir)).join()).not.toMatch(/second \[|third/);
    expect(fork.texts('tool')[1].trim()).toBe(fork.tree);
    expect([existsSync(join(fork.tree, 'mine.txt')), existsSync(join(thread.tree, 'mine.txt'))]).toEqual([true, false]);

    await thread.run('The conversation file is gone');
    expect(thread.texts('remark')).toEqual([
      'pi could not resume its own conversation, so it starts a new one, seeded with the transcript.',
    ]);
    expect(model.last().text).toMatch(/<transcript>[^]*alpha/);
  });

  it('still commits in the sandbox after the user has packed the refs', async () => {
    const { bench, thread } = await piThread();
    await bench.agents.prepare(thread.context);
    git(bench.checkout, 'pack-refs', '--all');
    await thread.run(`[[bash git commit -q --allow-empty -m work]] [[bash echo x > ${bench.checkout}/a.txt]]`);
    expect(git(thread.tree, 'log', '-1', '--format=%s')).toBe('work');
    expect(thread.items[1]).toMatchObject({ status: 'failed', text: expect.stringContaining('Read-only file system') });
  });

  it("uses a provider's key without leaving it anywhere, and names a wrong one", async () => {
    const model = await testModel({ key: 'sk-right-secret' });
    const bench = agentBench();
    const thread = bench.thread('pi');
    await expect(bench.agents.check(bench.config, thread.choice, bench.access)).rejects.toMatchObject({ code: 'NO_MODEL' });

    Object.assign(bench.env, { ANTHROPIC_BASE_URL: model.origin, ANTHROPIC_API_KEY: 'sk-wrong-secret' });
    const refusal = await thread.run('Hello').catch((error) => error);
    expect(refusal).toMatchObject({ code: 'NO_MODEL', message: expect.stringMatching(/^Anthropic refused the key .*ANTHROPIC_API_KEY/) });

    bench.access.keys.anthropic = 'sk-right-secret';
    thread.choice.thinking = 'high';
    const { usage } = await thread.run('[[bash env; cat /proc/$PPID/environ /proc/$PPID/cmdline]]');
    expect(thread.texts('tool')[0]).toContain('pi.js');
    expect(JSON.stringify([refusal.message, thread.items, contents(bench.home.path)])).not.toContain('-secret');
    expect(thread.conditions).toMatchObject({ model: expect.stringMatching(/^anthropic\//), thinking: 'high' });
    expect(usage.cost!.amount).toBeGreaterThan(0);
    expect((await thread.run('Again')).usage.cost!.amount).toBeCloseTo(usage.cost!.amount / 2, 8);

    thread.choice.model = 'nonesuch';
    await expect(thread.run('Hello')).rejects.toMatchObject({
      code: 'NO_MODEL',
      message: expect.stringContaining('no model "nonesuch". Choose from anthropic/'),
    });
  });

  it('calls a tool through every provider, on its default model', async () => {
    const model = await testModel();
    const { thread: newThread, env, access, agents } = agentBench();
    const addsVersion = ['anthropic', 'mistral', 'fireworks', 'vercel-ai-gateway'];
    for (const { id, variable } of PROVIDERS) {
      env[variable.replace('API_KEY', 'BASE_URL')] = addsVersion.includes(id) ? model.origin : model.url;
      access.keys[id] = `key-of-${id}`;
    }
    const thread = newThread('pi');
    expect((await agents.prepare(thread.context))!.model).toBe(`anthropic/${PROVIDERS[0].model}`);
    for (const { id, model: name } of PROVIDERS) {
      thread.choice.model = `${id}/${name}`;
      await thread.run(`[[write who.txt | ${id} {model}]]`);
      expect(read(thread.tree, 'who.txt')).toBe(`${id} ${name}`);
    }
  });

  it('says that the model server is down', async () => {
    const { model, bench, thread } = await piThread();
    expect(await bench.agents.serverModels(model.url)).toEqual(['scripted-a', 'scripted-b']);
    await expect(bench.agents.serverModels(model.origin)).rejects.toThrow('usually ends in /v1');
    await expect(bench.agents.serverModels('localhost:11434')).rejects.toMatchObject({ code: 'BAD_REQUEST' });
    await expect(thread.run('[[fail 400]]')).rejects.toMatchObject({
      code: 'AGENT_FAILED',
      message: expect.stringContaining('Scripted failure 400'),
    });

    await model.close();
    const down = { code: 'NO_MODEL', message: expect.stringMatching(new RegExp(`${model.url} does not answer.*Start it`)) };
    await Promise.all([
      expect(thread.run('Hello')).rejects.toMatchObject(down),
      expect(bench.thread('pi').run('Hello')).rejects.toMatchObject(down),
    ]);
  });

  it("works with the editor's models", async () => {
    const bench = agentBench();
    const chats: EditorChat[] = [];
    bench.access.editorModels = [{ id: 'helper', name: 'Helper', maxInputTokens: 64_000 }];
    bench.access.chat = async (chat, onPart) => {
      if (chats.push(chat) === 1) return onPart({ type: 'toolCall', id: 'c1', name: 'write', input: { path: 'b.txt', content: 'b' } });
      for (const text of ['All ', 'written.']) onPart({ type: 'text', text });
    };
    const thread = bench.thread('pi');
    await thread.run('Write b');
    expect(read(thread.tree, 'b.txt')).toBe('b');
    expect(thread.texts('text')).toEqual(['All written.']);
    expect(chats[1]).toMatchObject({ model: 'helper', tools: expect.arrayContaining([expect.objectContaining({ name: 'write' })]) });
    expect(chats[1].messages.map(({ role, parts }) => `${role} ${parts[0].type}`)).toEqual([
      'user text',
      'user text',
      'assistant toolCall',
      'user toolResult',
    ]);

    const cancelled = new Promise((resolve) => {
      bench.access.chat = (_chat, _onPart, signal) =>
        new Promise((end) => (signal.addEventListener('abort', () => resolve(end())), thread.stop()));
    });
    expect((await thread.run('Wait')).stopReason).toBe('cancelled');
    await cancelled;

    bench.access.chat = () => Promise.reject(new Error('Consent was refused'));
    await expect(thread.run('Again')).rejects.toThrow(/Consent was refused.*choose another model/);
  });
});
