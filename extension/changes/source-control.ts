import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Changeset, ChangesetFile } from '../../server/protocol/changesets';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { soon } from '../ui/debounce';
import { treeUri } from '../ui/editors';
import { describeChange, joinParts, lineCounts, unheld } from '../ui/file-changes';
import { fileCommand, fileIcon } from './file-rows';

/** One project's entry in the Source Control view: a group for each changeset, and another for its held files. */
class ProjectControl {
  private readonly control: vscode.SourceControl;
  private readonly groups = new Map<string, { group: vscode.SourceControlResourceGroup; shows?: Changeset }>();

  constructor(
    private readonly services: Services,
    project: string,
  ) {
    this.control = vscode.scm.createSourceControl('offshoot', `Offshoot: ${basename(project)}`);
    this.control.inputBox.visible = false;
    this.control.count = 0; // the view's badge goes on counting the checkout's own changes
  }

  show(staged: [ThreadSummary, Changeset][]): void {
    const wanted = new Set<string>();
    for (const [thread, changeset] of staged) {
      const held = changeset.files.filter((file) => file.held);
      const parts = [
        {
          id: thread.id,
          label: joinParts(thread.title, lineCounts(thread.changes ?? {})),
          files: unheld(changeset.files),
          chosen: undefined,
        },
        {
          id: `${thread.id}.held`,
          label: `${thread.title} · held, lands only when chosen`,
          files: held,
          chosen: held.map(({ path }) => path),
        },
      ];
      for (const { id, label, files, chosen } of parts.filter((part) => part.files.length > 0)) {
        wanted.add(id);
        const entry = this.groups.get(id) ?? { group: this.control.createResourceGroup(id, label) };
        this.groups.set(id, { group: entry.group, shows: changeset });
        this.services.commands.standsFor(entry.group, { thread: thread.id, files: chosen }).label = label;
        if (entry.shows !== changeset) entry.group.resourceStates = files.map((file) => this.toResource(thread, file));
      }
    }
    for (const [id, { group }] of this.groups) if (!wanted.has(id) && this.groups.delete(id)) group.dispose();
  }

  dispose(): void {
    this.control.dispose();
  }

  private toResource({ id: thread, tree }: ThreadSummary, file: ChangesetFile): vscode.SourceControlResourceState {
    const decorations = {
      iconPath: fileIcon(file),
      tooltip: describeChange(file),
      strikeThrough: file.status === 'deleted',
      faded: Boolean(file.held),
    };
    const resource = { resourceUri: treeUri(tree.path, file.path), command: fileCommand(thread, file), decorations };
    return this.services.commands.standsFor(resource, { thread, path: file.path, files: [file.path] });
  }
}

interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { state: string; onDidChangeState: vscode.Event<string> };
}

/** The provider that registers first gets the status bar, where people expect git's branch. */
async function gitHasRegistered(): Promise<void> {
  const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
  const api = git?.enabled ? git.getAPI(1) : undefined;
  if (api && api.state !== 'initialized') await new Promise((resolve) => api.onDidChangeState(resolve));
}

/** A project shows in Source Control only while it has a changeset. */
export function registerSourceControl(services: Services): void {
  const { context, changesets, threads } = services;
  const controls = new Map<string, ProjectControl>();
  const draw = (): void => {
    const staged = threads.all.flatMap((thread): [ThreadSummary, Changeset][] => {
      const changeset = changesets.get(thread.id);
      return changeset ? [[thread, changeset]] : [];
    });
    const projects = new Set(staged.map(([thread]) => thread.project));
    for (const [project, control] of controls) if (!projects.has(project) && controls.delete(project)) control.dispose();
    for (const project of projects) {
      const control = controls.get(project) ?? new ProjectControl(services, project);
      controls.set(project, control);
      control.show(staged.filter(([thread]) => thread.project === project));
    }
  };
  let turn: Promise<unknown> | undefined;
  const update = soon(() => void (turn ??= Promise.allSettled([gitHasRegistered()])).then(draw));
  changesets.onDidChange(update);
  threads.onDidChange(update);
  context.subscriptions.push({ dispose: () => controls.forEach((control) => control.dispose()) });
}
