import * as vscode from 'vscode';
import { isRefusal } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { createThread } from '../threads/new-thread';
import { answered } from '../ui/dialogs';
import { pickProject } from '../ui/pick-project';
import { asLabel } from '../ui/text';

const MEMORY_KEY = 'agentTerminals';

/** Terminals in a thread's tree: the user's shell, or the terminal agent, which the backend is told of while it lives. */
export class Terminals {
  private readonly agents = new Map<vscode.Terminal, { thread: string; pid: number }>();

  constructor(private readonly services: Services) {
    const { context, backend, commands, focus, threads } = services;
    commands.registerForThread('openTerminal', (thread, { agent }) => this.open(thread, agent));
    commands.register('startTerminalAgent', ({ project }) => this.startAgent(project));
    backend.onDidConnect(() => this.agents.forEach((agent) => this.announce(agent)));
    threads.onDidRemove((id) => this.terminalOf(id)?.dispose());

    // A terminal outlives a window reload, and is known again by its process.
    const remembered = context.workspaceState.get<Record<number, string>>(MEMORY_KEY, {});
    const recognise = async (terminal: vscode.Terminal): Promise<void> => {
      const pid = await terminal.processId;
      const thread = pid && remembered[pid];
      if (thread) this.track(terminal, { thread, pid });
    };
    for (const terminal of vscode.window.terminals) void recognise(terminal);
    context.subscriptions.push(
      vscode.window.onDidOpenTerminal(recognise),
      vscode.window.onDidCloseTerminal((terminal) => commands.reporting(() => this.ended(terminal))),
      vscode.window.onDidChangeActiveTerminal((terminal) => {
        const agent = terminal && this.agents.get(terminal);
        if (agent) focus.set(agent.thread);
      }),
    );
  }

  private terminalOf(thread: string): vscode.Terminal | undefined {
    return [...this.agents].find(([, agent]) => agent.thread === thread)?.[0];
  }

  private async startAgent(given: string | undefined): Promise<void> {
    const project = given ?? (await pickProject(this.services));
    const { agents } = await this.services.backend.call('agents/survey', { project });
    const items = agents
      .filter(({ kind }) => kind === 'terminal')
      .map(({ id, name, remedy }) => ({ id, label: asLabel(name), detail: remedy && asLabel(remedy) }));
    const [only, ...others] = items;
    const { id: agent } =
      only && others.length === 0 ? only : await answered(vscode.window.showQuickPick(items, { placeHolder: 'Which terminal agent?' }));
    await this.open(await createThread(this.services, { project, title: 'Terminal agent', choice: { agent } }), agent);
  }

  private async open({ id: thread, title }: ThreadSummary, agent: string | undefined): Promise<void> {
    const running = agent && this.terminalOf(thread);
    if (running) return running.show();
    const { command, args, cwd, env } = await this.services.backend.call('terminal/launch', { thread, agent });
    const program = command ? { shellPath: command, shellArgs: args } : {};
    const terminal = vscode.window.createTerminal({
      name: asLabel(title),
      iconPath: new vscode.ThemeIcon('git-branch'),
      cwd,
      env,
      strictEnv: true,
      ...program,
    });
    terminal.show();
    const pid = agent && (await terminal.processId);
    if (pid) this.track(terminal, { thread, pid });
  }

  private track(terminal: vscode.Terminal, agent: { thread: string; pid: number }): void {
    this.agents.set(terminal, agent);
    this.remember();
    this.announce(agent);
  }

  private announce(agent: { thread: string; pid: number }): void {
    void this.services.commands.reporting(() => this.services.backend.call('terminal/started', agent));
  }

  private async ended(terminal: vscode.Terminal): Promise<void> {
    const agent = this.agents.get(terminal);
    if (!agent || terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown) return;
    this.agents.delete(terminal);
    this.remember();
    await this.services.backend.call('terminal/ended', { thread: agent.thread }).catch((error: unknown) => {
      if (!isRefusal(error, 'NOT_FOUND')) throw error; // deleting a thread ends its terminal
    });
  }

  private remember(): void {
    void this.services.context.workspaceState.update(
      MEMORY_KEY,
      Object.fromEntries([...this.agents.values()].map(({ pid, thread }) => [pid, thread])),
    );
  }
}
