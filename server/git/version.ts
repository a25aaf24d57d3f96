import { tmpdir } from 'node:os';
import { OffshootError } from '../protocol/errors';
import { gitText } from './run';

let checked: string | undefined;

/** Git's version, or GIT_MISSING when it is absent or too old. */
export async function requireGit(): Promise<string> {
  if (checked) return checked;
  const version = (await gitText(['version'], { cwd: tmpdir() })).replace('git version ', '');
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major * 1000 + minor < 2034) throw new OffshootError('GIT_MISSING', `git ${version} is too old. Offshoot needs git 2.34 or later.`);
  return (checked = version);
}
