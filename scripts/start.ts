import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';
import { bundle, ROOT } from './lib/bundle';
import { serveWorkbench } from './lib/code-server';
import { main } from './lib/main';
import { run } from './lib/programs';
import { createSample } from './lib/sample';
import { packageExtension } from './lib/vsix';

interface Opening {
  folder: string;
  env: NodeJS.ProcessEnv;
}

function chooseFolder(given: string | undefined): Opening {
  if (given === undefined) {
    const scratch = mkdtempSync(join(tmpdir(), 'offshoot-sample-'));
    return { folder: createSample(scratch), env: { OFFSHOOT_HOME: process.env.OFFSHOOT_HOME ?? join(scratch, 'home') } };
  }
  const folder = resolve(process.env.INIT_CWD ?? '.', given); // npm runs scripts in the clone, wherever it was called
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${folder} is not a folder. Name a project, or nothing for a sample.`);
  return { folder, env: {} };
}

/** As an extension under development, so that nothing is installed into the user's VS Code. */
async function openOnDesktop({ folder, env }: Opening): Promise<void> {
  await bundle();
  run('code', ['--new-window', `--extensionDevelopmentPath=${ROOT}`, folder], { env: { ...process.env, ...env } });
  console.log(`Opened ${folder} in VS Code. Click the Offshoot icon in the activity bar.`);
}

async function serve({ folder, env }: Opening): Promise<void> {
  const vsix = await packageExtension();
  const profile = mkdtempSync(join(tmpdir(), 'offshoot-code-'));
  const password = randomBytes(12).toString('hex');
  const served = await serveWorkbench({ profile, vsix, password, env, settings: { 'workbench.startupEditor': 'readme' } });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void served.stop());
  console.log(
    `\nOffshoot is running in VS Code.\n\n  Address:   ${served.url}/?folder=${encodeURIComponent(folder)}\n  Password:  ${password}\n`,
  );
  console.log('Open the address, then click the Offshoot icon in the activity bar. Ctrl+C ends the server.');
  await served.ended;
  rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
}

main(async () => {
  const opening = chooseFolder(process.argv[2]);
  await (which.sync('code', { nothrow: true }) ? openOnDesktop(opening) : serve(opening));
});
