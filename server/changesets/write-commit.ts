import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explained, porcelain, type PorcelainOptions } from '../git/porcelain';
import { PLAIN_INDEX } from '../git/read-index';
import { inRepository } from '../git/repository';
import { git } from '../git/run';
import type { Call } from '../protocol/connection';
import { writeEntry } from '../snapshots/apply/write';
import { LINK } from '../snapshots/listing';
import { paced } from '../system/pace';
import { joinNul, onDisk, parentPath } from '../system/paths';
import type { OpenThread } from '../threads/open';
import type { Placed } from '../trees/checkout';
import type { Content } from './commit-content';

export interface CommitOrder {
  repository: Placed;
  ref: string;
  /** Where the branch starts, when it does not exist yet. */
  start?: string;
  /** The commit whose files `content` changes. */
  onto: string;
  /** Paths are from the repository's top. */
  content: Content[];
  message: string;
}

const SHAPES_A_COMMIT = /^(user|author|committer|gpg|commit|filter|i18n)\.|^core\.(autocrlf|eol|safecrlf|attributesfile)(\n|$)/;
const KEEPS_TO_ITSELF = [
  'core.sparseCheckout=false',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

/**
 * The settings are read in the checkout: `includeIf "gitdir:"` and `config.worktree` give it an identity that no other git folder has.
 * Hooks come from there too, never from the tree, where an agent could have written them.
 */
async function asTheUser({ top }: Placed, { client, signal }: Call): Promise<Omit<PorcelainOptions, 'cwd'>> {
  const userEnv = client.facts.env;
  const inCheckout = porcelain({ cwd: top, userEnv });
  const questions = [
    inCheckout.raw(['config', '--list', '-z']),
    inCheckout.revparse(['--path-format=absolute', '--git-path', 'hooks']),
  ] as const;
  const [listed, hooks] = await explained(`Could not read the git settings of ${top}`, Promise.all(questions));
  const settings = listed.split('\0').filter((setting) => SHAPES_A_COMMIT.test(setting));
  return {
    userEnv,
    signal,
    config: [...settings.map((setting) => setting.replace('\n', '=')), `core.hooksPath=${hooks}`, ...KEEPS_TO_ITSELF],
  };
}

/** A git folder of our own that shares the repository's objects, refs and config, so that the user's HEAD and index stay out of it. */
async function makeGitFolder({ thread }: OpenThread, { repository, ref, onto }: CommitOrder, gitDir: string, files: string): Promise<void> {
  for (const folder of [join(gitDir, 'reftable'), files]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(gitDir, 'commondir'), `${repository.commonDir}\n`);
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/none\n');
  const options = { cwd: files, env: { GIT_DIR: gitDir, GIT_WORK_TREE: files } };
  await git(['symbolic-ref', 'HEAD', ref], options);
  // The tree's stat data saves `git commit` from hashing every file.
  const own = thread.facts.archived ? undefined : thread.place?.git?.gitDir;
  if (own) for (const name of readdirSync(own)) if (/^(index$|sharedindex\.)/.test(name)) copyFileSync(join(own, name), join(gitDir, name));
  await git([...PLAIN_INDEX, 'read-tree', '--reset', '-i', onto], options);
}

async function writeFiles({ store }: OpenThread, folder: string, content: Content[]): Promise<void> {
  await paced(content, async ({ path, to }) => {
    if (!to) return;
    mkdirSync(onDisk(folder, parentPath(path)), { recursive: true });
    await writeEntry(store, to, onDisk(folder, path), { permissions: to.mode === LINK ? undefined : to.mode & 0o777 });
  });
}

async function commitIn(scratch: string, open: OpenThread, order: CommitOrder, call: Call): Promise<void> {
  const { repository, ref, start, content, message } = order;
  const { facts, place } = open.thread;
  const [gitDir, files, pathsFile, messageFile] = [
    join(scratch, 'git'),
    join(scratch, 'files'),
    join(scratch, 'paths'),
    join(scratch, 'message'),
  ];
  const user = await asTheUser(repository, call);
  const gitIn = (cwd: string, args: string[]): Promise<string> =>
    porcelain({ ...user, cwd, env: { GIT_DIR: gitDir, GIT_WORK_TREE: cwd } }).raw(args);
  await makeGitFolder(open, order, gitDir, files);
  await writeFiles(open, files, content);
  writeFileSync(pathsFile, joinNul(content.map(({ path }) => `:(literal)${path}`)));
  writeFileSync(messageFile, message);
  const add = ['add', '--all', '--force', '--sparse', `--pathspec-from-file=${pathsFile}`, '--pathspec-file-nul'];
  await explained('Could not stage the changeset', gitIn(files, add));

  if (start) await git(['update-ref', ref, start, ''], inRepository(repository));
  try {
    // It runs in the tree, where hooks find the whole project and its dependencies.
    await explained('Nothing was committed', gitIn(place && !facts.archived ? place.top : files, ['commit', `--file=${messageFile}`]));
  } catch (error) {
    if (start) await git(['update-ref', '-d', ref, start], inRepository(repository));
    throw error;
  }
}

/** Makes the commit with the user's identity, signing, hooks and clean filters. A failure leaves no new branch. */
export async function writeCommit(open: OpenThread, order: CommitOrder, call: Call): Promise<void> {
  const scratch = await mkdtemp(join(open.store.objectsDir, 'tmp_commit_'));
  try {
    await commitIn(scratch, open, order, call);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
