import * as vscode from 'vscode';
import type { ProjectInfo, Proposal } from '../../server/protocol/projects';
import type { Services } from '../services/services';
import { answered } from '../ui/dialogs';
import { asLabel } from '../ui/text';

async function offerProposal({ backend }: Services, project: string, { setup, copy, because }: Proposal): Promise<void> {
  const items = [
    ...setup.map((value) => ({ label: `$(play) Run ${asLabel(value)}`, key: 'threads.setup', value, picked: true })),
    ...copy.map((value) => ({ label: `$(copy) Copy ${asLabel(value)}`, key: 'threads.copy', value, picked: true })),
  ];
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Prepare each new tree this way? It is saved for you only, in .offshoot/config.local.json',
    placeHolder: `Suggested by ${because.join(', ')}. Escape starts the thread without.`,
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!chosen?.length) return;
  const values: Record<string, string[]> = {};
  for (const { key, value } of chosen) (values[key] ??= []).push(value);
  await backend.call('project/save', { project, layer: 'local', values });
}

/** Settings count from the next tree on, so they are brought up before a project's first one. False means: not yet. */
export async function prepareFirstThread(services: Services, { path: project, awaitsApproval }: ProjectInfo): Promise<boolean> {
  if (awaitsApproval) {
    const items = [
      { label: '$(shield) Review the Settings First', detail: 'See the commands that they declare, and trust the project.', start: false },
      { label: '$(play) Start Without Them', detail: 'Nothing that you have not approved runs.', start: true },
    ];
    const { start } = await answered(
      vscode.window.showQuickPick(items, { placeHolder: 'This project has Offshoot settings that you have not approved' }),
    );
    if (!start) await services.commands.run('showProjectSettings', { project });
    return start;
  }
  const { proposal } = await services.backend.call('project/settings', { project });
  if (proposal) await offerProposal(services, project, proposal);
  return true;
}
