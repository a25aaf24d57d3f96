import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { testBackend } from '../support/backend';
import { DIST, ROOT } from '../support/dist';
import { git, read, repository, write } from '../support/folders';
import { startModelServer } from '../support/model-server';

const run = promisify(execFile);
const SLOW_MS = 300_000;

/** Without the variables of the npm that runs the tests, which would point the inner one back at this clone. */
function npm(cwd: string, ...args: string[]) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(OFFSHOOT_|npm_(package|lifecycle|config_local))/.test(name)),
  );
  return run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env });
}

/** The clone's files as they are now, as a repository of their own. */
function freshClone(folder: string) {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
    encoding: 'utf8',
  }).split('\0');
  for (const path of files.filter((each) => each && existsSync(join(ROOT, each)))) cpSync(join(ROOT, path), join(folder, path));
  return repository(folder, {});
}

const SOURCES = {
  'a local git URL': async (folder: string) => `git+${pathToFileURL(freshClone(join(folder, 'clone')))}`,
  // Of the build under test. The git URL covers building in a fresh clone.
  'npm pack': async (folder: string) => {
    const built = join(folder, 'built');
    cpSync(DIST, join(built, 'dist'), { recursive: true });
    write(built, { 'package.json': JSON.stringify({ ...JSON.parse(read(ROOT, 'package.json')), scripts: {} }) });
    return join(built, (await npm(built, 'pack', '--silent')).stdout.trim());
  },
};

test.for(Object.entries(SOURCES))(
  'the command line installs from %s and runs the main job with the bundled agent',
  { timeout: SLOW_MS },
  async ([, pack]) => {
    const model = await startModelServer();
    onTestFinished(() => model.close());
    const { root, env } = testBackend({ config: { agents: { pi: { baseUrl: model.url, model: 'scripted-a' } } } });
    const installed = join(root, 'installed');
    write(installed, { 'package.json': '{}' });
    await npm(installed, 'install', await pack(root));
    expect(readdirSync(join(installed, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual(['offshoot']);
    expect(read(installed, 'node_modules/offshoot/dist/THIRD-PARTY-NOTICES.txt')).toContain('vscode-languageserver');

    const project = repository(join(root, 'project'), { 'notes.txt': 'one\n' });
    const offshoot = async (...args: string[]) =>
      JSON.parse((await run(join(installed, 'node_modules/.bin/offshoot'), ['--json', ...args], { cwd: project, env })).stdout);
    const { thread } = await offshoot('ask', '--mode', 'edits', '[[edit notes.txt | one | two]]');
    await offshoot('restore', thread, '--prompt', '1', '-y');
    await offshoot('restore', thread, '--undo', '-y');
    const fork = await offshoot('fork', thread);
    expect(read(fork.tree.path, 'notes.txt')).toBe('one\n');
    expect(git(project, 'status', '--porcelain')).toBe('');

    await offshoot('changeset', 'land', thread);
    expect(read(project, 'notes.txt')).toBe('two\n');
    for (const id of [fork.id, thread]) await offshoot('delete', id, '-y');
    expect(await offshoot('list')).toEqual([]);
  },
);
