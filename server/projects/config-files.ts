import { readFileSync, statSync } from 'node:fs';
import { appendFile, chmod } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { OffshootError } from '../protocol/errors';
import { hasCode, ifPresent, readTextIfPresent, statIfPresent, writeWhole } from '../system/files';
import { parsePatterns, parseSettings, type Settings } from './config-text';

export const SHARED_FILE = '.offshoot/config.json';
export const LOCAL_FILE = '.offshoot/config.local.json';
export const INCLUDE_FILE = '.worktreeinclude';

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
/** File times come from a coarse clock, so a file this young could change again without showing it. */
const SETTLING_MS = 50;

/** Differs whenever the file may have changed. */
export function stampOf(file: string): string {
  const stats = ifPresent(() => statSync(file, { throwIfNoEntry: false }));
  if (!stats) return 'absent';
  const settling = Math.abs(Date.now() - stats.ctimeMs) < SETTLING_MS;
  return settling ? `settling ${process.hrtime.bigint()}` : `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** The text with its BOM, or undefined for a file that is not there. */
export function readConfigFile(file: string, maxBytes: number): string | undefined {
  const unusable = (problem: string): OffshootError => new OffshootError('INVALID_CONFIG', `${file} ${problem}.`, { file });
  try {
    const stats = ifPresent(() => statSync(file, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    if (!stats.isFile()) throw unusable('is not a regular file. Replace it with one, or remove it');
    if (stats.size > maxBytes) throw unusable(`has ${stats.size} bytes, more than limits.inputBytes (${maxBytes}). Shorten it`);
    return UTF8.decode(readFileSync(file));
  } catch (error) {
    if (error instanceof OffshootError) throw error;
    if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw unusable('is not UTF-8 text. Save it as UTF-8');
    throw unusable(`cannot be read (${(error as Error).message})`);
  }
}

/** What one of a project's files sets. `.worktreeinclude` reads as a `threads.copy`. */
export function parseProjectFile(project: string, path: string, text: string): Settings {
  return path === INCLUDE_FILE ? { threads: { copy: parsePatterns(text) } } : parseSettings(text, join(project, path), 'project');
}

export function refuseLinks(...paths: string[]): void {
  const link = paths.find((path) => statIfPresent(path)?.isSymbolicLink());
  if (link === undefined) return;
  const message = `${link} is a link, and Offshoot never writes through one. Edit the file yourself, or save to another file.`;
  throw new OffshootError('UNSAFE_PATH', message, { paths: [link] });
}

/** An existing file keeps its mode; a new one gets `newMode`, less the umask. */
export async function writeConfigFile(file: string, text: string, newMode: number): Promise<void> {
  const mode = statIfPresent(file)?.mode;
  await writeWhole(file, text, mode ?? newMode);
  if (mode !== undefined) await chmod(file, mode);
}

/** A new `.gitignore` ignores itself too, so that saving for "only me" adds nothing to `git status`. */
export async function keepLocalFileOutOfGit(project: string): Promise<void> {
  const file = join(project, dirname(LOCAL_FILE), '.gitignore');
  refuseLinks(file);
  const text = readTextIfPresent(file);
  if (text === undefined) return writeWhole(file, '/config.local.json\n/.gitignore\n', 0o666);
  if (parsePatterns(text).some((pattern) => /^\/?config\.local\.json$/.test(pattern))) return;
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  await appendFile(file, `${text === '' || text.endsWith('\n') ? '' : eol}/config.local.json${eol}`);
}
