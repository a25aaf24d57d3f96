// Installs the real agents at pinned versions, and runs each against the scripted model server. Not part of CI: they take 1.6 GB.
import spawn from 'cross-spawn';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './lib/bundle';

const PINNED = {
  '@agentclientprotocol/claude-agent-acp': '0.117.1',
  '@agentclientprotocol/codex-acp': '2.14.1',
  '@google/gemini-cli': '0.72.0',
  '@qwen-code/qwen-code': '0.24.4',
  'opencode-ai': '1.19.5',
  // Several of them need a newer Node than Offshoot does.
  node: '22.24.0',
};

function run(cwd: string, command: string, ...args: string[]): void {
  const { status } = spawn.sync(command, args, { cwd, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

const folder = join(ROOT, '.cache', 'agents');
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies: PINNED }, null, 2));
run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error');
run(ROOT, 'npx', 'vitest', 'run', '--config', 'test/agents/vitest.config.mts', ...process.argv.slice(2));
