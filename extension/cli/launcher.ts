import { homedir } from 'node:os';
import { join } from 'node:path';

/** Tells a launcher of ours from somebody else's file of that name. */
export const MARK = 'Written by the Offshoot extension, which keeps it current.';

/** A folder of the user's own that is usually on the PATH. */
export function launcherPath(): string {
  if (process.platform !== 'win32') return join(homedir(), '.local/bin/offshoot');
  return join(process.env.LOCALAPPDATA ?? join(homedir(), 'AppData/Local'), 'Microsoft/WindowsApps/offshoot.cmd');
}

/** A script that runs the command line on the editor's own Node. */
export function launcherScript(node: string, cli: string, platform = process.platform): string {
  if (platform === 'win32') {
    const quote = (path: string): string => `"${path.replaceAll('%', '%%')}"`;
    return ['@echo off', `rem ${MARK}`, 'setlocal', 'set ELECTRON_RUN_AS_NODE=1', `${quote(node)} ${quote(cli)} %*`, ''].join('\r\n');
  }
  const quote = (path: string): string => `'${path.replaceAll("'", "'\\''")}'`;
  return `#!/bin/sh\n# ${MARK}\nELECTRON_RUN_AS_NODE=1 exec ${quote(node)} ${quote(cli)} "$@"\n`;
}
