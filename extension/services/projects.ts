import * as vscode from 'vscode';
import type { ProjectInfo } from '../../server/protocol/projects';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { LiveBackend } from './services';

/** The projects of this window: one for each workspace folder. A folder that is a thread's tree stands for that thread's project. */
export class WorkspaceProjects {
  private known: ProjectInfo[] = [];
  private loading: Promise<ProjectInfo[]> | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly backend: LiveBackend,
    log: vscode.LogOutputChannel,
    subscriptions: vscode.Disposable[],
  ) {
    const reload = (): void => void this.reload().catch((error: Error) => log.error(error));
    backend.onDidConnect(reload);
    backend.on('project/changed', reload);
    subscriptions.push(vscode.workspace.onDidChangeWorkspaceFolders(() => this.loading && reload()));
  }

  /** Empty until the first load. */
  get all(): ProjectInfo[] {
    return this.known;
  }

  holds(thread: ThreadSummary): boolean {
    return this.known.some(({ path }) => path === thread.project);
  }

  load(): Promise<ProjectInfo[]> {
    this.loading ??= this.fetch().catch((error: unknown) => {
      this.loading = undefined;
      throw error;
    });
    return this.loading;
  }

  reload(): Promise<ProjectInfo[]> {
    this.loading = undefined;
    return this.load();
  }

  /** A folder that cannot be a project, such as one that was removed, does not hide the others. */
  private async fetch(): Promise<ProjectInfo[]> {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file');
    const answers = await Promise.allSettled(folders.map(({ uri }) => this.backend.call('project/resolve', { path: uri.fsPath })));
    const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : []));
    if (found.length === 0 && answers[0]?.status === 'rejected') throw answers[0].reason;
    this.known = [...new Map(found.map((project) => [project.path, project])).values()];
    this.changed.fire();
    return this.known;
  }
}
