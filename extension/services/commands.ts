import * as vscode from 'vscode';
import type { CommandName, Commands } from '../../server/protocol/commands';
import { OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import { showError } from '../ui/errors';
import { pickThread } from '../ui/pick-thread';
import type { Focus } from './focus';
import type { WorkspaceProjects } from './projects';
import type { ThreadList } from './threads';

type ThreadCommand = { [N in CommandName]: Commands[N] extends { thread: string } ? N : never }[CommandName];
type Subject = { thread?: string; files?: string[] };

export interface ThreadCommandOptions {
  /** Which threads the command can act on, when it is given none; `otherwise` is the message when there is no such thread. */
  only?: { where(thread: ThreadSummary): boolean; otherwise: string };
}

/** What a click on a row or a status item runs. */
export function menuCommand<N extends CommandName>(name: N, argument: Commands[N]): vscode.Command {
  return { title: 'Open', command: `offshoot.${name}`, arguments: [argument] };
}

/** Registers and runs the `offshoot.*` commands. A handler may throw: the error is shown, with its remedy. */
export class CommandRegistry {
  private readonly subjects = new WeakMap<object, object>();
  private readonly resolvers: ((uri: vscode.Uri) => object | undefined)[] = [];

  constructor(
    private readonly subscriptions: vscode.Disposable[],
    private readonly projects: WorkspaceProjects,
    private readonly threads: ThreadList,
    private readonly focus: Focus,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** From the palette or a key the argument is empty. */
  register<N extends CommandName>(name: N, handler: (argument: Partial<Commands[N]>) => unknown): void {
    this.registerNative(name, (...given: unknown[]) => handler(this.toArgument(given)));
  }

  /** When no thread is given it takes the focused one, or else asks for one. */
  registerForThread<N extends ThreadCommand>(
    name: N,
    handler: (thread: ThreadSummary, argument: Partial<Commands[N]>) => unknown,
    options: ThreadCommandOptions = {},
  ): void {
    this.registerNative(name, async (...given: unknown[]) => {
      // VS Code passes nothing for a row that it is redrawing. The focused thread may well be another.
      if (given.length > 0 && !given[0]) throw new OffshootError('NOTHING_TO_DO', 'That row changed as you clicked it. Click it again.');
      const argument = this.toArgument(given);
      const { thread: id } = argument as Subject;
      const thread = id ? await this.threads.require(id) : await this.chooseThread(options);
      return thread && handler(thread, argument);
    });
  }

  /** For a command that takes VS Code's own objects, such as a comment. */
  registerNative<A extends unknown[]>(name: string, handler: (...given: A) => unknown): void {
    const guarded = (...given: A): Promise<unknown> => this.reporting(() => handler(...given));
    this.subscriptions.push(vscode.commands.registerCommand(`offshoot.${name}`, guarded));
  }

  async run<N extends CommandName>(name: N, argument: Commands[N]): Promise<void> {
    await vscode.commands.executeCommand(`offshoot.${name}`, argument);
  }

  /** For work that no command started. It never rejects. */
  async reporting<T>(work: () => T): Promise<Awaited<T> | undefined> {
    try {
      return await work();
    } catch (error) {
      void showError(error, this.log);
      return undefined;
    }
  }

  /** Menus pass the thing that was clicked. This says which argument such a thing stands for. */
  standsFor<T extends object>(clicked: T, argument: object): T {
    this.subjects.set(clicked, argument);
    return clicked;
  }

  /** An editor's title bar passes the editor's URI. */
  resolveUris(resolver: (uri: vscode.Uri) => object | undefined): void {
    this.resolvers.push(resolver);
  }

  private toArgument(given: unknown[]): object {
    const [first] = given;
    if (first instanceof vscode.Uri) return this.resolvers.map((resolve) => resolve(first)).find(Boolean) ?? {};
    if (typeof first !== 'object' || first === null) return {};
    const subject: Subject | undefined = this.subjects.get(first);
    if (!subject?.files) return subject ?? first;
    // With several rows selected, Source Control passes them one by one, and a tree view as a list.
    const selected = given.flat().map((row): Subject | undefined => this.subjects.get(row as object));
    return { ...subject, files: [...new Set(selected.flatMap((row) => (row?.thread === subject.thread && row?.files) || []))] };
  }

  private async chooseThread({ only }: ThreadCommandOptions): Promise<ThreadSummary | undefined> {
    await Promise.all([this.projects.load(), this.threads.load()]);
    const suits = (thread: ThreadSummary): boolean => only?.where(thread) ?? true;
    const focused = this.focus.thread;
    if (focused && suits(focused)) return focused;
    const candidates = this.threads.all.filter((thread) => this.projects.holds(thread) && suits(thread));
    if (candidates.length === 0)
      throw new OffshootError('NOTHING_TO_DO', only?.otherwise ?? 'There is no thread yet. Start one with Offshoot: New Thread.');
    return pickThread(candidates);
  }
}
