import { explained, porcelain } from '../git/porcelain';
import { inRepository } from '../git/repository';
import { gitText, runGit } from '../git/run';
import type { Call } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import type { Result } from '../protocol/requests';
import type { OpenThread } from '../threads/open';
import type { Placed } from '../trees/checkout';

export function requireRepository({ checkout }: OpenThread): Placed {
  checkout.assertPresent();
  if (!checkout.repository)
    throw new OffshootError(
      'CANNOT_COMMIT',
      `${checkout.root} is not in a git repository, so it has no branches. Land the changeset instead.`,
    );
  return checkout.repository;
}

export async function refOf(repository: Placed, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const { status } = await runGit(['check-ref-format', ref], { cwd: repository.top, accept: () => true });
  if (status !== 0 || /^(-|HEAD$|offshoot(\/[0-9a-f]{8})?$)/.test(branch))
    throw new OffshootError('BAD_REQUEST', `"${branch}" cannot be used as a branch name. Choose another.`);
  return ref;
}

export async function defaultRemote(repository: Placed): Promise<string | null> {
  const remotes = (await gitText(['remote'], inRepository(repository))).split('\n').filter(Boolean);
  const preferred = await gitText(['config', '--default', 'origin', '--get', 'remote.pushDefault'], inRepository(repository));
  return remotes.includes(preferred) ? preferred : (remotes[0] ?? null);
}

/** Sets no upstream, since that would change the user's git config. */
export async function push(open: OpenThread, branch: string, { client, signal }: Call): Promise<Result<'changeset/push'>> {
  const repository = requireRepository(open);
  const [ref, remote] = await Promise.all([refOf(repository, branch), defaultRemote(repository)]);
  if (!remote) throw new OffshootError('CANNOT_COMMIT', `${repository.top} has no remote to push to. Add one with "git remote add".`);
  const result = await explained(
    `Could not push ${branch}`,
    porcelain({ cwd: repository.top, userEnv: client.facts.env, signal }).push(remote, `${ref}:${ref}`),
  );
  return { remote, url: result.remoteMessages.pullRequestUrl ?? null };
}
