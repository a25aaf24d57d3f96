import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../support/dist';
import { git, gitSync } from './recipes';

export const CACHE = process.env.OFFSHOOT_BENCH_CACHE ?? join(ROOT, '.cache/bench');

const DEBIAN: Record<string, { name: string; folder: string }> = {
  small: { name: 'python3-sqlalchemy', folder: 'usr/lib/python3/dist-packages' },
  medium: { name: 'golang-1.19-src', folder: 'usr/share/go-1.19' },
  large: { name: 'linux-source-6.1', folder: 'usr/src/linux-source-6.1' },
};

export const SIZES = Object.keys(DEBIAN);

/** Unpacks a Debian source package into a packed repository, once. */
function fetched(size: string) {
  const { name, folder } = DEBIAN[size];
  const repository = join(CACHE, name);
  if (existsSync(repository)) return repository;
  console.error(`Getting ${name} (once)…`);
  const work = `${repository}.part`;
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  const run = (command: string, ...args: string[]) => execFileSync(command, args, { cwd: work, stdio: ['ignore', 'ignore', 'pipe'] });
  try {
    run('apt-get', 'download', name);
  } catch (cause) {
    throw new Error(
      `Could not download ${name}. It takes Debian 12's apt-get, after "apt-get update". Or name a repository: npm run bench -- PATH`,
      { cause },
    );
  }
  run('dpkg-deb', '-x', readdirSync(work)[0], '.');
  const files = join(work, folder);
  if (!existsSync(files)) {
    run('tar', '-xf', `${files}.tar.xz`, '-C', join(files, '..'));
    // Debian's last rules ignore everything.
    const rules = readFileSync(join(files, '.gitignore'), 'utf8');
    writeFileSync(join(files, '.gitignore'), rules.slice(0, rules.lastIndexOf('\n/*\n')));
  }
  for (const args of [
    ['init', '-q', '-b', 'main'],
    ['add', '-A'],
    ['-c', 'gc.auto=0', 'commit', '-qm', 'Import'],
    ['gc', '-q'],
  ])
    gitSync(files, args);
  renameSync(files, repository);
  rmSync(work, { recursive: true });
  return repository;
}

export interface BenchProject {
  label: string;
  /** A clone of its own, with a few uncommitted edits. */
  path: string;
  count: number;
  /** Text files from all over the project, other ones for each round. */
  pick(round: number, count?: number): string[];
}

/** `what` is a size, or the path of a repository, which is only read. */
export async function checkOut(what: string, into: string): Promise<BenchProject> {
  const source = what in DEBIAN ? fetched(what) : resolve(process.env.INIT_CWD ?? '.', what);
  const path = join(into, 'project');
  await git(into, ['-c', 'checkout.workers=0', 'clone', '-q', '--no-hardlinks', source, path]);
  const rows = (await git(path, ['ls-files', '--eol', '-z'])).split('\0').filter(Boolean);
  const text = rows.filter((row) => row.startsWith('i/lf') && !/\.git\w+$/.test(row)).map((row) => row.slice(row.indexOf('\t') + 1));
  const pick = (round: number, count = 5) =>
    Array.from({ length: count }, (_, at) => text[(Math.floor((at * text.length) / count) + round * 7 + 3) % text.length]);
  for (const file of [text[0], text[1]]) appendFileSync(join(path, file), 'an uncommitted edit\n');
  writeFileSync(join(path, 'untracked-notes.txt'), 'notes\n');
  // A checkout that is in use has an index that is newer than its files.
  await sleep(1100);
  await git(path, ['status', '--porcelain']);
  return { label: what in DEBIAN ? what : basename(source), path, count: rows.length, pick };
}
