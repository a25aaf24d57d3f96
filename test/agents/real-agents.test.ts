import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { agentBench, testModel } from '../support/agent-thread';
import { ROOT } from '../support/dist';
import { contents, read } from '../support/folders';
import { RECIPES } from './recipes';

const INSTALLED = join(ROOT, '.cache/agents/node_modules/.bin');
const rows: string[][] = [];

afterAll(() => {
  const heading = ['Agent', 'Version', 'Edit, after asking', 'Refused edit', 'Plan mode', 'Stop', 'Resume', 'Fork', 'Models', 'Usage'];
  console.log([heading, heading.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n'));
});

it.each(Object.keys(RECIPES))('%s edits, resumes and forks', async (agent) => {
  const model = await testModel();
  const bench = agentBench();
  Object.assign(bench.env, RECIPES[agent](model.origin, bench.env.HOME), { PATH: INSTALLED + delimiter + bench.env.PATH });
  const thread = bench.thread(agent);
  // Codex writes through its shell, and asks when the model wants to leave Codex's own sandbox.
  const escalated = (cmd: string) =>
    `[[tool exec_command | ${JSON.stringify({ cmd, sandbox_permissions: 'require_escalated', justification: 'To write' })}]]`;
  const writing = (name: string) =>
    agent === 'codex' ? escalated(`printf text > ${name}`) : `[[write ${join(thread.tree, name)} | text]]`;
  thread.choice.mode = 'ask';

  const { usage } = await thread.run(`APPLE ${writing('b.txt')} [[say It is written]]`);
  expect(thread.questions).toHaveLength(1);
  expect(contents(thread.tree)['b.txt']).toBe('text');
  expect(thread.texts('text').join()).toContain('It is written');
  const early = { mark: thread.mark, transcript: thread.transcript };

  const approve = thread.answer;
  thread.answer = () => null;
  await thread.run(writing('refused.txt'));
  thread.answer = approve;
  thread.choice.mode = 'plan';
  await thread.run(`${writing('planned.txt')} [[bash touch planned.txt]]`);
  expect(Object.keys(contents(thread.tree)).sort()).toEqual(['a.txt', 'b.txt']);

  thread.choice.mode = 'all';
  const stopped = thread.run('[[pause]]');
  await Promise.race([model.paused(), stopped]);
  thread.stop();
  expect((await stopped).stopReason).toBe('cancelled');

  await bench.agents.stop(thread.id);
  const resumed = await thread.run('BANANA [[bash echo again > c.txt]]');
  expect(resumed.usage.cost?.amount ?? 0).toBeLessThanOrEqual(2 * (usage.cost?.amount ?? 0));
  expect(model.last().text).toMatch(/APPLE[^]*BANANA/);
  expect(model.last().text).not.toContain('<transcript>');
  expect(thread.questions).toEqual([]);
  expect(contents(thread.tree)['c.txt']).toBe('again\n');

  const { fork, native } = await Object.assign(thread, early).fork();
  await bench.agents.stop(thread.id);
  await fork.run('[[bash pwd > where.txt]]');
  expect(model.last().text).toContain('APPLE');
  expect(model.last().text).not.toContain('BANANA');
  expect(model.last().text.includes('<transcript>')).toBe(!native);
  expect(read(fork.tree, 'where.txt').trim()).toBe(fork.tree);
  expect(existsSync(join(thread.tree, 'where.txt'))).toBe(false);
  expect(contents(bench.checkout)).toEqual({ 'a.txt': 'one\n' });

  const reported = [usage.inputTokens && 'tokens', usage.contextSize && 'context', usage.cost && 'cost'].filter(Boolean).join(', ');
  const models = thread.offer!.models.length > 0 ? 'picker' : 'its own setting';
  rows.push([
    agent,
    thread.conditions!.agentVersion ?? 'unknown',
    'yes',
    'yes',
    'yes',
    'yes',
    'yes',
    native ? 'native' : 'seeded',
    models,
    reported || 'none',
  ]);
});
