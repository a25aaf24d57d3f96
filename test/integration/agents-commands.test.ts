import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Agents } from '../../server/agents/agents';
import type { CommandResult } from '../../server/protocol/changesets';
import { agentBench, isLocked } from '../support/agent-thread';
import { contents, git, read, write } from '../support/folders';

function shellBench() {
  const bench = agentBench();
  const thread = bench.thread('shell');
  const run = (command: string, onProgress?: (soFar: CommandResult) => void) =>
    bench.agents.runCommand(thread.context.workplace, command, {
      signal: new AbortController().signal,
      limits: bench.config.limits,
      onProgress,
    });
  return { ...bench, thread, run };
}

/** A command that holds a lock for as long as it lives, in a session of its own. */
const LINGER = 'setsid flock alive sh -c "touch began; sleep 600" >/dev/null 2>&1 & until [ -e began ]; do sleep 0.02; done';
const lingers = (tree: string) => isLocked(join(tree, 'alive'));

describe('the shell agent', () => {
  it('shows output as text, and names a failing exit code', async () => {
    const { thread } = shellBench();
    expect(await thread.run(String.raw`printf '\033[1mbold\033[0m \303'; sleep 0.05; printf '\251\r\n'`)).toEqual({
      stopReason: 'end_turn',
      usage: {},
    });
    expect(thread.items).toMatchObject([{ kind: 'tool', action: 'execute', status: 'done', text: 'bold é\n' }]);
    expect(thread.mark).toBeUndefined();

    await expect(thread.run('echo no >&2; exit 7')).rejects.toMatchObject({
      code: 'AGENT_FAILED',
      message: expect.stringContaining('exit code 7'),
    });
    expect(thread.items).toMatchObject([{ status: 'failed', text: 'no\n' }]);

    thread.choice.mode = 'plan';
    await expect(thread.run('touch x')).rejects.toMatchObject({ code: 'BAD_REQUEST' });
  });

  it('stops a command that floods and ignores signals, and keeps the end of its output', async () => {
    const { thread, config } = shellBench();
    config.limits.commandOutputBytes = 1000;
    const running = thread.run('trap "" TERM; seq 100000; touch flooded; sleep 600');
    await vi.waitUntil(() => existsSync(join(thread.tree, 'flooded')), 20_000);
    thread.stop();
    expect((await running).stopReason).toBe('cancelled');
    expect(thread.texts('tool')[0]).toMatch(/^\[Only the last 1000 bytes.*\n[\d\n]{993}100000\n$/);
  });
});

describe('a command', () => {
  it('reports progress, and names the limit that ends it', async () => {
    const { run, config } = shellBench();
    const progress: CommandResult[] = [];
    config.limits.commandSeconds = 1;
    const result = await run('echo begun; sleep 600', (soFar) => progress.push(soFar));
    expect(progress).toMatchObject([{ outcome: 'running', output: 'begun\n' }]);
    expect(result).toMatchObject({ outcome: 'timedOut', exitCode: null, output: expect.stringContaining('limits.commandSeconds') });
  });

  it.each([true, false])(
    'leaves its background work until the thread stops or the next backend starts (sandboxed: %s)',
    async (sandboxed) => {
      const { run, thread, agents, home } = shellBench();
      thread.sandboxed = sandboxed;
      for (const end of [() => agents.stop(thread.id), () => new Agents(home).reapOrphans()]) {
        rmSync(join(thread.tree, 'began'), { force: true });
        expect((await run(LINGER)).outcome).toBe('passed');
        await agents.stop('another');
        await agents.reapOrphans();
        expect(lingers(thread.tree)).toBe(true);
        await end();
        await expect.poll(() => lingers(thread.tree)).toBe(false);
      }
    },
  );
});

describe('the sandbox', () => {
  it('lets nothing write to the checkout, the repository or other worktrees, and hides the home', async () => {
    const { run, thread, checkout, folder, home, agents } = shellBench();
    const [repo, other] = [join(checkout, '.git'), join(folder, 'other')];
    git(checkout, 'worktree', 'add', '-q', other);
    rmSync(join(repo, 'hooks'), { recursive: true, force: true });
    write(home.path, { 'threads/else/log': 'private', 'run/cookie': 'private' });
    expect((await agents.isolation(thread.context.workplace)).sandboxed).toBe(true);
    const before = [contents(checkout), contents(other), readdirSync(repo), git(checkout, 'for-each-ref'), read(repo, 'config')];

    for (const command of [
      `echo x > ${checkout}/a.txt`,
      `touch ${other}/new`,
      `mkdir ${repo}/hooks`,
      `touch ${repo}/index`,
      `touch ${repo}/HEAD`,
      'git config user.name Else',
      'echo x > a.txt; git stash',
      'git update-ref -d refs/heads/main',
      'git pack-refs --all',
      'echo x > .git',
      `cat ${home.path}/threads/else/log`,
      `ls ${home.run}`,
      `mkdir ${home.run}`,
    ])
      expect(await run(command), command).toMatchObject({ outcome: 'failed' });
    expect([contents(checkout), contents(other), readdirSync(repo), git(checkout, 'for-each-ref'), read(repo, 'config')]).toEqual(before);
  });

  it('lets commits, installs and caches work', async () => {
    const { run, thread, checkout, env } = shellBench();
    git(checkout, 'pack-refs', '--all');
    write(thread.tree, { 'package.json': '{"dependencies":{"lib":"file:lib"}}', 'lib/package.json': '{"name":"lib","version":"1.0.0"}' });
    const result = await run(
      'npm install --offline --no-audit --no-update-notifier && git add package.json && git commit -qm work && git commit -q --amend -m better && touch ~/cache',
    );
    expect(result).toMatchObject({ outcome: 'passed' });
    expect(git(checkout, 'log', '-1', '--format=%s', `offshoot/${thread.id}`)).toBe('better');
    expect([existsSync(join(thread.tree, 'node_modules/lib')), existsSync(join(env.HOME, 'cache'))]).toEqual([true, true]);
  });

  it('lets history be rewritten in the tree, with no complaint and nothing left half done', async () => {
    const { run, thread, checkout } = shellBench();
    git(checkout, 'pack-refs', '--all');
    const result = await run(
      'echo b > b; git add b; git commit -qm b; git reset -q --hard HEAD~; git cherry-pick ORIG_HEAD >/dev/null && git rebase -qf main',
    );
    expect(result).toMatchObject({ outcome: 'passed', output: '' });
    expect(git(thread.tree, 'status')).toMatch(/^On branch \S+\nnothing to commit/);
    expect(await run(`git -C ${checkout} log --format=%s`)).toMatchObject({ output: 'first\n' });
  });

  it('guards the repository around a sub-folder, and says why it is off', async () => {
    const { agents, thread, checkout, config } = shellBench();
    const { workplace } = thread.context;
    mkdirSync(join(checkout, 'sub'));
    const confinement = { ...workplace.confinement!, checkout: join(checkout, 'sub'), git: undefined };
    const result = await agents.runCommand({ ...workplace, confinement }, `touch ${checkout}/.git/config`, {
      signal: new AbortController().signal,
      limits: config.limits,
    });
    expect(result.output).toContain('Read-only');
    expect(await agents.isolation({})).toEqual({
      sandboxed: false,
      why: expect.stringMatching(/threads\.sandbox/),
    });
  });

  it('keeps a terminal usable: Ctrl+C ends the command in it, and not the terminal', async () => {
    const { agents, thread, config, checkout } = shellBench();
    config.agents.terminal = {
      command: 'sh',
      args: [
        '-c',
        `trap 'touch interrupted' INT; sh -c 'echo > ready; exec sleep 600'; read word; echo $word > typed; touch ${checkout}/x`,
      ],
    };
    thread.choice.agent = 'terminal';
    const { command, args, cwd, env } = await agents.terminalLaunch(thread.context);
    const quoted = [command, ...args].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
    const terminal = spawn('script', ['-qec', `exec ${quoted}`, '/dev/null'], { cwd, env });
    onTestFinished(() => void terminal.kill());
    const made = (name: string) => vi.waitUntil(() => existsSync(join(cwd, name)), 20_000);
    await made('ready');
    terminal.stdin.write('\x03');
    await made('interrupted');
    terminal.stdin.write('hello\n');
    await once(terminal, 'exit');
    expect([read(cwd, 'typed'), existsSync(join(checkout, 'x'))]).toEqual(['hello\n', false]);
  });
});
