import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getCodeServer } from './programs';

/** Settings that keep VS Code off the network and its own welcome screens out of the way. */
const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.detectWorktrees': false,
  'remote.autoForwardPorts': false,
  'json.schemaDownload.enable': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'npm.fetchOnlinePackageInfo': false,
};

const FLAGS = ['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override', '--disable-workspace-trust'];

export interface ServeOptions {
  /** Holds VS Code's settings and extensions. Keep its path short, since sockets live in it. */
  profile: string;
  vsix: string;
  /** Null turns the login off, which only tests may do. */
  password: string | null;
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
}

export interface Served {
  url: string;
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

/** Serves a real VS Code on loopback, with the extension installed. */
export async function serveWorkbench({ profile, vsix, password, settings, env }: ServeOptions): Promise<Served> {
  const { node, entry } = getCodeServer();
  const config = join(profile, 'config.yaml');
  mkdirSync(join(profile, 'data/User'), { recursive: true, mode: 0o700 });
  writeFileSync(join(profile, 'data/User/settings.json'), JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2));
  // Given a plain password, code-server runs Argon2 on every request. A long random one needs no slow hash.
  const hash = password && createHash('sha256').update(password).digest('hex');
  writeFileSync(config, hash === null ? 'auth: none\n' : `auth: password\nhashed-password: "${hash}"\n`, { mode: 0o600 });

  const args = [entry, '--config', config, '--user-data-dir', join(profile, 'data'), '--extensions-dir', join(profile, 'extensions')];
  // These would move the server off loopback, change its password, or hand the command to the VS Code around this terminal.
  const inherited = {
    CODE_SERVER_HOST: undefined,
    PORT: undefined,
    PASSWORD: undefined,
    HASHED_PASSWORD: undefined,
    VSCODE_IPC_HOOK_CLI: undefined,
  };
  const environment = { ...process.env, ...inherited, EXTENSIONS_GALLERY: '{}', ...env };
  await promisify(execFile)(node, [...args, '--install-extension', vsix, '--force'], { env: environment });

  const server = spawn(node, [...args, '--bind-addr', '127.0.0.1:0', ...FLAGS], {
    env: environment,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const ended = once(server, 'exit');
  const kill = (): void => {
    if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
  };
  process.once('exit', kill);
  const url = await new Promise<string>((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-4000);
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    ended.then(() => reject(new Error(`code-server ended before it served:\n${output}`)), reject);
  });
  return {
    url,
    ended,
    async stop() {
      kill();
      await ended;
    },
  };
}
