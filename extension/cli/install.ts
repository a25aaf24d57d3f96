import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, resolve } from 'node:path';
import { OffshootError } from '../../server/protocol/errors';
import type { Services } from '../services/services';
import { notify } from '../ui/dialogs';
import { launcherPath, launcherScript, MARK } from './launcher';

export function registerCliInstall({ context, commands, log }: Services): void {
  const path = launcherPath();
  const script = launcherScript(process.execPath, context.asAbsolutePath('dist/cli.js'));
  const installed = (): Promise<string | undefined> => readFile(path, 'utf8').catch(() => undefined);

  commands.register('installCli', async () => {
    const present = await installed();
    if (present !== undefined && !present.includes(MARK)) {
      throw new OffshootError('BAD_REQUEST', `${path} exists, and Offshoot did not write it. Remove it, then run Install CLI again.`);
    }
    const folder = dirname(path);
    await mkdir(folder, { recursive: true });
    await writeFile(path, script, { flag: present === undefined ? 'wx' : 'w' });
    await chmod(path, 0o755);
    const onPath = (process.env.PATH ?? '').split(delimiter).some((entry) => resolve(entry) === folder);
    if (!onPath) context.environmentVariableCollection.append('PATH', delimiter + folder);
    const advice = onPath ? 'Try "offshoot --help".' : `New terminals in VS Code have it; for others, add ${folder} to your PATH.`;
    notify(`Installed ${path}. ${advice}`);
  });

  // An update moves the extension, or the editor's Node, to another folder.
  installed()
    .then((present) => (present?.includes(MARK) && present !== script ? writeFile(path, script) : undefined))
    .catch((error: Error) => log.warn(`${path} could not be updated: ${error.message}`));
}
