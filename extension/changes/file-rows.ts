import * as vscode from 'vscode';
import type { ChangesetFile } from '../../server/protocol/changesets';
import { menuCommand } from '../services/commands';

const ICONS = {
  added: ['diff-added', 'gitDecoration.addedResourceForeground'],
  modified: ['diff-modified', 'gitDecoration.modifiedResourceForeground'],
  deleted: ['diff-removed', 'gitDecoration.deletedResourceForeground'],
  renamed: ['diff-renamed', 'gitDecoration.renamedResourceForeground'],
  flagged: ['warning', 'list.warningForeground'],
} as const;

export function fileIcon({ status, unresolved, undoesWork }: ChangesetFile): vscode.ThemeIcon {
  const [icon, color] = ICONS[unresolved || undoesWork ? 'flagged' : status];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
}

export function fileCommand(thread: string, { path, unresolved }: ChangesetFile): vscode.Command {
  return menuCommand(unresolved ? 'resolveConflicts' : 'review', { thread, path });
}
