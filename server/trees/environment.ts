import { delimiter, isAbsolute } from 'node:path';
import { realPathIfPresent } from '../git/repository';
import { withoutGitRedirects } from '../git/run';
import { isInside } from '../system/files';

const SEARCH_PATHS = /^(PATH|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX)$/i;

export interface TreeEnvironment {
  home: string;
  thread: string;
  port: number;
  root: string;
  cwd: string;
  checkout: string;
  /** The tree has its own copy of the whole checkout, so nothing need run from there. */
  standsAlone: boolean;
}

/** The asking client's environment, made fit for a thread's processes. */
export function environmentFor(
  client: Record<string, string>,
  { home, thread, port, root, cwd, checkout, standsAlone }: TreeEnvironment,
): Record<string, string> {
  const isInCheckout = (entry: string): boolean =>
    isAbsolute(entry) && (isInside(checkout, entry) || isInside(checkout, realPathOrSelf(entry)));
  const inherited = Object.entries(withoutGitRedirects(client)).flatMap(([name, value]): [string, string][] => {
    if (name === 'ELECTRON_RUN_AS_NODE' || name === 'OLDPWD') return [];
    if (!standsAlone || !SEARCH_PATHS.test(name)) return [[name, value]];
    const kept = value.split(delimiter).filter((entry) => !isInCheckout(entry));
    return kept.length > 0 ? [[name, kept.join(delimiter)]] : [];
  });
  // Git, started in a copy, must not climb to a repository around the home.
  const ceilings = [home, client.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter);
  return {
    ...Object.fromEntries(inherited),
    PWD: cwd,
    GIT_CEILING_DIRECTORIES: ceilings,
    OFFSHOOT_HOME: home,
    OFFSHOOT_THREAD: thread,
    OFFSHOOT_TREE: root,
    OFFSHOOT_REAL_TREE: checkout,
    OFFSHOOT_PORT: String(port),
  };
}

function realPathOrSelf(path: string): string {
  try {
    return realPathIfPresent(path) ?? path;
  } catch {
    return path; // an entry that we may not look into is not ours to judge
  }
}
