import { inRepository, resolveRef } from '../git/repository';
import { runGit } from '../git/run';
import type { OpenThread } from '../threads/open';

/** The file versions that Commit to Branch has made safe: its branch still holds that commit. */
export async function versionsOnBranch({ thread, checkout: { repository } }: OpenThread): Promise<Map<string, string | null>> {
  const { committed } = thread.facts;
  const tip = committed && repository && (await resolveRef(repository, `refs/heads/${committed.branch}`));
  if (!tip) return new Map();
  const isAncestor = async (): Promise<boolean> =>
    (await runGit(['merge-base', '--is-ancestor', committed.commit, tip], { ...inRepository(repository), accept: () => true })).status ===
    0;
  return new Map(tip === committed.commit || (await isAncestor()) ? committed.files : []);
}
