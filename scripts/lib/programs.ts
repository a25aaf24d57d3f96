import spawn from 'cross-spawn';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { ROOT } from './bundle';

/** Versions of code-server, whose minor number is VS Code's. Not every version installs from both sources. */
const CONDA_VERSION = '4.114.0';
const NPM_VERSION = '4.139.1';

export interface CodeServer {
  node: string;
  entry: string;
}

export function run(command: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}): void {
  const { status, error } = spawn.sync(command, args, { ...options, stdio: ['ignore', 'inherit', 'inherit'] });
  if (status !== 0) throw new Error(`"${[command, ...args].join(' ')}" failed: ${error?.message ?? `exit status ${status}`}.`);
}

const onPath = (name: string): string | null => which.sync(name, { nothrow: true });

/** Installs once. A folder without the stamp is an install that was cut short. */
function cached(name: string, install: (folder: string) => void): string {
  const folder = join(ROOT, '.cache', name);
  const stamp = join(folder, 'installed');
  if (existsSync(stamp)) return folder;
  console.log(`Installing ${name} into .cache/ (once)…`);
  rmSync(folder, { recursive: true, force: true });
  install(folder);
  writeFileSync(stamp, '');
  return folder;
}

function fromConda(version: string): CodeServer {
  const prefix = cached(`code-server-${version}-conda`, (folder) => {
    run('micromamba', [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      folder,
      '--override-channels',
      '-c',
      'conda-forge',
      `code-server=${version}`,
    ]);
  });
  return { node: join(prefix, 'bin/node'), entry: join(prefix, 'share/code-server/out/node/entry.js') };
}

/** Its install script compiles native modules, which the prebuilt ones in its dependencies make needless. It needs Node 22. */
function fromNpm(version: string): CodeServer {
  const nodeIn = (folder: string): string => join(folder, 'node_modules/node/bin', process.platform === 'win32' ? 'node.exe' : 'node');
  const prefix = cached(`code-server-${version}-npm`, (folder) => {
    const install = ['install', '--omit=dev', '--no-audit', '--no-fund', '--loglevel=error'];
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, allowScripts: { node: true } }));
    run('npm', [...install, '--ignore-scripts=false', 'node@22'], { cwd: folder });
    run('npm', [...install, '--ignore-scripts', `code-server@${version}`], { cwd: folder });
    const env = { ...process.env, PATH: [dirname(nodeIn(folder)), process.env.PATH].join(delimiter) };
    for (const part of ['lib/vscode', 'lib/vscode/extensions']) {
      run('npm', [...install, '--ignore-scripts'], { cwd: join(folder, 'node_modules/code-server', part), env });
    }
  });
  return { node: nodeIn(prefix), entry: join(prefix, 'node_modules/code-server/out/node/entry.js') };
}

/** OFFSHOOT_CODE_SERVER chooses another source and version, as in `conda:4.99.4` or `npm:4.139.1`. */
export function getCodeServer(): CodeServer {
  const wanted = process.env.OFFSHOOT_CODE_SERVER ?? (onPath('micromamba') ? `conda:${CONDA_VERSION}` : `npm:${NPM_VERSION}`);
  const [, source, version] = /^(conda|npm):(\d+\.\d+\.\d+)$/.exec(wanted) ?? [];
  if (!version)
    throw new Error(`OFFSHOOT_CODE_SERVER is "${wanted}". Give a source and a version, as in conda:4.99.4 or npm:${NPM_VERSION}.`);
  return source === 'conda' ? fromConda(version) : fromNpm(version);
}

function findBrowser(): string | undefined {
  const names = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
  const places = ['/Applications/Google Chrome.app/Contents/MacOS/Google Chrome', chromium.executablePath()];
  return process.env.OFFSHOOT_BROWSER ?? names.map(onPath).find((path) => path !== null) ?? places.find(existsSync);
}

/** The path of a Chromium. Root installs the system's; anybody else gets Playwright's own. */
export function getBrowser(): string {
  const installed = findBrowser();
  if (installed) return installed;
  if (process.getuid?.() === 0 && onPath('apt-get')) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', 'chromium'], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  } else {
    run(process.execPath, [join(ROOT, 'node_modules/playwright-core/cli.js'), 'install', 'chromium']);
  }
  const browser = findBrowser();
  if (!browser) throw new Error('No browser could be installed. Install Chromium or Chrome, or set OFFSHOOT_BROWSER to its path.');
  return browser;
}
