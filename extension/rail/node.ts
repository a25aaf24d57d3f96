import * as vscode from 'vscode';
import { asLabel } from '../ui/text';

/** A row of the rail. Its children are made when it is opened. */
export interface RailNode {
  item: vscode.TreeItem;
  /** Differs whenever the row must be redrawn. */
  look: string;
  /** The argument of the commands in its menu. */
  subject?: object;
  children?(): RailNode[] | Promise<RailNode[]>;
  parent?: RailNode;
}

interface Row extends Pick<RailNode, 'subject' | 'children'>, Pick<vscode.TreeItem, 'command' | 'resourceUri'> {
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon: string | vscode.ThemeIcon;
  /** The words that menus match on. The first is the kind of row. */
  traits?: (string | false)[];
  expanded?: boolean;
}

export function row({ label, description, icon, traits, expanded, subject, children, ...rest }: Row): RailNode {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const item: vscode.TreeItem = {
    ...rest,
    label: asLabel(label),
    description: description && asLabel(description),
    iconPath: typeof icon === 'string' ? new vscode.ThemeIcon(icon) : icon,
    contextValue: traits?.filter(Boolean).join(' '),
    collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
  };
  return { item, look: JSON.stringify([item, subject]), subject, children };
}

export function coloured(icon: string, color: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
}
