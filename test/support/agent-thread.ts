import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AgentContext, ConversationMark, ModelAccess, RunHost, RunRequest } from '../../server/agents/agent';
import { Agents } from '../../server/agents/agents';
import type { AgentChoice, AgentConditions, AgentOffer } from '../../server/protocol/agents';
import { DEFAULT_LIMITS, type Config } from '../../server/protocol/projects';
import { applyOutput, type Item, type Question } from '../../server/protocol/transcript';
import { randomId } from '../../server/system/files';
import { Home } from '../../server/system/home';
import { git, repository, scratch } from './folders';
import { startModelServer } from './model-server';

/** Whether a process that took this file with `flock` still lives. A pid would not do, as a sandbox has its own. */
export const isLocked = (file: string) => spawnSync('flock', ['-n', file, 'true']).status !== 0;

export async function testModel(options?: Parameters<typeof startModelServer>[0]) {
  const model = await startModelServer(options);
  onTestFinished(() => model.close());
  return model;
}

/** The agents layer on a real repository, with an empty HOME and nothing else of the caller's environment but PATH. */
export function agentBench(definitions: Config['agents'] = {}, files: Record<string, string> = { 'a.txt': 'one\n' }) {
  const folder = scratch();
  const home = new Home(join(folder, 'home'));
  const checkout = repository(join(folder, 'project'), files);
  const env: Record<string, string> = { PATH: process.env.PATH!, HOME: join(folder, 'user') };
  mkdirSync(env.HOME);
  const config: Config = {
    threads: { tree: 'on', scope: 'folder', spares: 0, copy: [], setup: [], sandbox: 'on' },
    verify: { commands: [], dependencies: [] },
    defaultAgent: 'pi',
    agents: definitions,
    prompts: {},
    limits: { ...DEFAULT_LIMITS },
  };
  const access: ModelAccess = { env, keys: {}, editorModels: [], chat: () => Promise.reject(new Error('No editor')) };
  const bench = {
    folder,
    home,
    checkout,
    env,
    config,
    access,
    agents: new Agents(home),
    thread: (agent: string): AgentThread => new AgentThread(bench, agent),
  };
  onTestFinished(() => bench.agents.dispose());
  return bench;
}

interface Bench {
  home: Home;
  checkout: string;
  config: Config;
  access: ModelAccess;
  agents: Agents;
}

/** Stands where the runs layer does: it keeps the marks and collects the output. */
export class AgentThread {
  readonly id = randomId();
  readonly tree: string;
  readonly stateDir: string;
  choice: AgentChoice;
  sandboxed = true;
  mark?: ConversationMark;
  transcript = '';
  /** Of the last run. */
  items: Item[] = [];
  questions: Question[] = [];
  conditions?: AgentConditions;
  offer?: AgentOffer;
  stop = () => {};
  answer = (question: Question): string | null | Promise<string | null> => question.options.find(({ allows }) => allows)!.id;

  constructor(
    private readonly bench: Bench,
    agent: string,
  ) {
    this.tree = join(bench.home.trees, this.id);
    this.stateDir = join(bench.home.threads, this.id);
    this.choice = { agent, mode: 'all' };
    git(bench.checkout, 'worktree', 'add', '-q', '-b', `offshoot/${this.id}`, this.tree);
  }

  get context(): AgentContext {
    const { home, checkout, config, access } = this.bench;
    const { tree, stateDir, choice, mark, transcript } = this;
    const confinement = {
      home: home.path,
      checkout,
      tree,
      git: { commonDir: join(checkout, '.git'), treeGitDir: join(checkout, '.git/worktrees', this.id) },
    };
    const workplace = { thread: this.id, root: tree, cwd: tree, env: access.env, confinement: this.sandboxed ? confinement : undefined };
    return { workplace, stateDir, config, choice, access, mark, transcript: () => transcript };
  }

  /** The texts of the last run's items of one kind. */
  texts(kind: Item['kind']) {
    return this.items.flatMap((item) => (item.kind === kind && 'text' in item ? item.text : []));
  }

  async run(text: string, request: Partial<RunRequest> = {}, host: Partial<RunHost> = {}) {
    const abort = new AbortController();
    this.stop = () => abort.abort();
    this.items = [];
    this.questions = [];
    try {
      return await this.bench.agents.run(
        this.context,
        { text, attachments: [], notices: [], resume: false, ...request },
        {
          signal: abort.signal,
          started: (conditions) => (this.conditions = conditions),
          marked: (mark) => (this.mark = mark),
          output: (output) => (this.items = applyOutput(this.items, output)),
          offer: (offer) => (this.offer = offer),
          ask: async (question) => (this.questions.push(question), this.answer(question)),
          staged: async () => undefined,
          verify: async () => 'No checks.',
          ...host,
        },
      );
    } finally {
      this.transcript += `User: ${text}\nAgent: ${this.texts('text').join('\n')}\n`;
    }
  }

  /** A new thread that goes on from where this one stands now. */
  async fork() {
    const fork = Object.assign(new AgentThread(this.bench, this.choice.agent), {
      choice: { ...this.choice },
      mark: this.mark,
      transcript: this.transcript,
    });
    return { fork, ...(await this.bench.agents.fork(this.mark!, this.stateDir, fork.stateDir)) };
  }
}
