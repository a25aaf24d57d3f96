import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Proposal } from '../protocol/projects';
import { glance } from '../system/folders';

const VENV_SETUP =
  process.platform === 'win32'
    ? 'py -m venv .venv && .venv\\Scripts\\pip install -r requirements.txt'
    : 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt';

/** For each ecosystem, the first entry whose files are all there. */
const INSTALLERS: [files: string[], command: string][][] = [
  [
    [['pnpm-lock.yaml'], 'pnpm install --frozen-lockfile'],
    [['yarn.lock', '.yarnrc.yml'], 'yarn install --immutable'],
    [['yarn.lock'], 'yarn install --frozen-lockfile'],
    [['bun.lock'], 'bun install --frozen-lockfile'],
    [['bun.lockb'], 'bun install --frozen-lockfile'],
    [['package-lock.json'], 'npm ci'],
    [['npm-shrinkwrap.json'], 'npm ci'],
  ],
  [
    [['uv.lock'], 'uv sync --frozen'],
    [['poetry.lock'], 'poetry install'],
    [['pdm.lock'], 'pdm sync'],
    [['Pipfile.lock'], 'pipenv sync --dev'],
    [['requirements.txt'], VENV_SETUP],
  ],
  [[['Cargo.lock'], 'cargo fetch --locked']],
  [[['go.sum'], 'go mod download']],
  [[['Gemfile.lock'], 'bundle install']],
  [[['composer.lock'], 'composer install']],
  [[['mix.lock'], 'mix deps.get']],
];

function isEnvFile(name: string): boolean {
  return /^\.env(\.[\w.-]+)?$/.test(name) && !/\.(example|sample|template|dist|defaults)$/.test(name);
}

/** Setup and copy settings that the project's lock files and `.env` files suggest. */
export function propose(project: string): Proposal | null {
  const present = ([files]: [string[], string]): boolean => files.every((file) => existsSync(join(project, file)));
  const installers = INSTALLERS.flatMap((choices) => choices.filter(present).slice(0, 1));
  const envFiles = glance(project, 3, isEnvFile).filter((path) => /^[^\r\n]+$/.test(path));
  const because = [...installers.flatMap(([files]) => files), ...envFiles];
  if (because.length === 0) return null;
  const copy = envFiles.map((path) => path.replace(/^[#!]|[\\*?[]/g, '\\$&'));
  return { setup: installers.map(([, command]) => command), copy, because };
}
