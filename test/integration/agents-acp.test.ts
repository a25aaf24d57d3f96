import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { agentBench, isLocked } from '../support/agent-thread';
import { ROOT } from '../support/dist';
import { read } from '../support/folders';

const wayward = (...args: string[]) => ({ command: process.execPath, args: [join(ROOT, 'test/support/wayward-agent.mjs'), ...args] });
const script = (text: string) => ({ command: 'sh', args: ['-c', text] });
const failure = (message: RegExp) => ({ code: 'AGENT_FAILED', message: expect.stringMatching(message) });

describe('an ACP agent', () => {
  it('is listed with a remedy when it is missing, and refused before it runs', async () => {
    const { agents, config, access, env } = agentBench({
      mine: wayward(),
      gone: { command: 'no-such-agent' },
      tui: { command: '/bin/sh', terminal: true },
    });
    env.PATH = env.HOME;
    const survey = await agents.survey(config, { ...access, keys: { openai: 'k' } });
    expect(survey.agents.filter(({ ready }) => ready).map(({ id, kind }) => `${id} ${kind}`)).toEqual([
      'pi pi',
      'mine acp',
      'tui terminal',
      'shell shell',
      'terminal terminal',
    ]);
    expect(survey.providers.filter(({ hasKey }) => hasKey)).toEqual([{ id: 'openai', name: 'OpenAI', hasKey: true }]);

    const check = (agent: string, systemPrompt?: string) =>
      expect(agents.check(config, { agent, mode: 'ask', systemPrompt }, access)).rejects;
    await check('gemini').toMatchObject(failure(/not installed.*npm install -g @google\/gemini-cli/));
    await check('gone').toMatchObject(failure(/"no-such-agent" was not found.*agents.gone.command/));
    await check('constructor').toMatchObject({
      code: 'BAD_REQUEST',
      message: expect.stringContaining('pi, claude, codex, gemini, opencode, qwen, mine'),
    });
    await check('mine', 'toString').toMatchObject({ code: 'BAD_REQUEST', message: expect.stringContaining('no system prompt "toString"') });
  });

  it('that needs a login, exits at once or prints garbage says so', async () => {
    const bench = agentBench({ claude: wayward('login'), usage: script('echo "unknown option"; exit 2'), noise: script('yes not json') });
    await expect(bench.thread('claude').run('Hello')).rejects.toMatchObject(failure(/^Claude needs a login.*Run "claude" in a terminal/));
    await expect(bench.thread('usage').run('Hello')).rejects.toMatchObject(failure(/exit code 2.*agents.usage[^]*unknown option/));
    await expect(bench.thread('noise').run('Hello')).rejects.toMatchObject(failure(/something other than the protocol[^]*not json/));
  });

  it('that never answers is given up on, and can be stopped before that', async () => {
    const thread = agentBench({ mute: script('touch started; sleep 600') }).thread('mute');
    const started = () => vi.waitUntil(() => existsSync(join(thread.tree, 'started')), 20_000);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const givenUp = expect(thread.run('Hello')).rejects.toMatchObject(failure(/did not answer within 60 s/));
    await started();
    vi.advanceTimersByTime(60_000);
    await givenUp;

    const stopped = thread.run('Hello', {}, { started: () => expect.unreachable() });
    setTimeout(thread.stop, 100);
    expect((await stopped).stopReason).toBe('cancelled');
  });

  it('that crashes, hangs or floods loses no file, and the next prompt works', async () => {
    const thread = agentBench({ mine: wayward() }).thread('mine');
    await expect(thread.run('crash')).rejects.toMatchObject(failure(/ended unexpectedly \(exit code 3\)[^]*\nout of cheese$/));
    expect([read(thread.tree, 'half.txt'), thread.texts('text')]).toEqual(['half', ['So far']]);

    const hung = thread.run('hang');
    await vi.waitUntil(() => thread.texts('text').includes('Hanging'), 20_000);
    thread.stop();
    expect((await hung).stopReason).toBe('cancelled');

    await expect(thread.run('flood')).rejects.toMatchObject(failure(/more output than a run can hold/));
    expect(thread.texts('text').join().length).toBeLessThanOrEqual(4 * 2 ** 20);

    await thread.run('escapes');
    expect(thread.texts('text')).toEqual(['abc\n']);
  });

  it('is seeded when it cannot fork or takes over, and restarted when its definition changes', async () => {
    const bench = agentBench({ mine: wayward(), other: wayward() });
    bench.config.prompts.terse = { text: 'Be terse.', mode: 'replace' };
    const thread = bench.thread('mine');
    thread.choice.systemPrompt = 'terse';
    await thread.run('first');
    expect(thread.items).toMatchObject([
      { level: 'warning', text: expect.stringContaining('"terse" was sent with the first request') },
      { text: expect.stringMatching(/Be terse[^]*first$/) },
    ]);
    expect(thread.conditions).toMatchObject({ agent: 'mine', agentVersion: null, model: null, skills: null });

    thread.choice.agent = 'shell';
    await thread.run('true');
    thread.choice.agent = 'mine';
    await thread.run('second', { notices: ['Restored.'] });
    expect(thread.items).toMatchObject([{ text: 'Restored.\n\nsecond' }]);

    const { fork, native } = await thread.fork();
    await fork.run('third');
    expect([native, fork.texts('remark').at(-1)]).toEqual([false, expect.stringContaining('could not fork its own conversation')]);
    expect(fork.texts('text')[0]).toMatch(/<transcript>[^]*second[^]*<\/transcript>\s+third$/);

    thread.choice.agent = 'other';
    await thread.run('fourth');
    expect(thread.texts('remark').at(-1)).toBe('other takes over this conversation, so it starts a new one, seeded with the transcript.');

    bench.config.agents.other.env = { WORD: 'fresh ' };
    await thread.run('fifth');
    expect(thread.texts('text')[0]).toMatch(/^fresh /);
  });

  it('is started ahead of need, kept between prompts, and stopped when idle', async () => {
    const counted = script(`echo started >> starts.txt; exec flock alive '${process.execPath}' '${wayward().args[0]}'`);
    const bench = agentBench({ mine: counted });
    const thread = bench.thread('mine');
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await Promise.all([bench.agents.prepare(thread.context), thread.run('first')]);
    bench.env.SHLVL = '2';
    await thread.run('second');
    expect([read(thread.tree, 'starts.txt'), isLocked(join(thread.tree, 'alive'))]).toEqual(['started\n', true]);
    vi.advanceTimersByTime(10 * 60_000);
    await expect.poll(() => isLocked(join(thread.tree, 'alive')), { timeout: 10_000 }).toBe(false);
  });

  it('cannot write in plan mode, even without asking', async () => {
    const thread = agentBench({ mine: wayward() }).thread('mine');
    thread.choice.mode = 'plan';
    await expect(thread.run('write')).rejects.toMatchObject(failure(/^mine failed/));
    expect(existsSync(join(thread.tree, 'unasked.txt'))).toBe(false);
  });
});
