import * as vscode from 'vscode';
import { OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { answered } from './dialogs';
import { asLabel } from './text';

/** The path of the window's project. It asks only in a multi-root workspace. */
export async function pickProject({ projects }: Services): Promise<string> {
  const [first, ...others] = await projects.load();
  if (!first) throw new OffshootError('NOTHING_TO_DO', 'Open a folder first: Offshoot works on the projects of the workspace.');
  if (others.length === 0) return first.path;
  const items = [first, ...others].map(({ name, path }) => ({ label: asLabel(name), description: asLabel(path), path }));
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Choose a project' }))).path;
}
