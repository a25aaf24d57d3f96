import { existsSync } from 'node:fs';
import { requireGit } from '../git/version';
import type { Client } from '../protocol/connection';
import { OffshootError, toErrorBody, type ErrorBody } from '../protocol/errors';
import type { Diagnosis } from '../protocol/projects';
import { whyNotWatchable } from '../snapshots/watch/watcher';
import { summaryOf } from '../threads/view';
import type { Core } from './core';
import { listChangesets } from './lists';
import { projectInfo } from './projects';

const TREE_KINDS = {
  repository: 'Each thread gets a git worktree.',
  subfolder: 'Each thread gets a copy of this sub-folder of a repository.',
  folder: 'Each thread gets a copy of this folder.',
};

/** Never fails: what goes wrong is what it is there to report. */
export async function diagnose(core: Core, project: string, client: Client): Promise<Diagnosis> {
  const problems: ErrorBody[] = [];
  const attempt = async <T>(look: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await look();
    } catch (error) {
      const body = toErrorBody(error);
      if (!problems.some(({ message }) => message === body.message)) problems.push(body);
      return undefined;
    }
  };
  const version = await attempt(requireGit);
  const git = { version: version ?? null, ok: version !== undefined, why: problems[0]?.message ?? 'git 2.34 or later is needed.' };
  const info = await attempt(() => projectInfo(core, project));
  const settings = core.settings.settings(project);
  for (const problem of settings.problems) await attempt(() => Promise.reject(OffshootError.from(problem)));
  const survey = await attempt(() => core.agents.survey(core.settings.resolve(project).config, core.clients.modelAccess(client)));
  const staged = await listChangesets(core, undefined, (error, { id }) => {
    const { code, message } = toErrorBody(error);
    problems.push({ code, message: `Thread ${id}: ${message}`, thread: id });
  });
  for (const thread of core.threads.all) {
    const { problem, id } = summaryOf(thread);
    if (problem) problems.push({ code: thread.damage?.code ?? 'TREE_MISSING', message: `Thread ${id}: ${problem}`, thread: id });
  }

  const on = info?.trees !== 'off';
  const source = settings.values.find(({ key }) => key === 'threads.tree')?.file ?? 'the defaults';
  const kind = info?.kind === 'subfolder' && info.scope === 'repository' ? 'repository' : (info?.kind ?? 'folder');
  const unwatched = existsSync(project) ? whyNotWatchable(project) : 'the folder is gone';
  return {
    version: core.version,
    home: core.home.path,
    project,
    git,
    problems,
    trees: {
      on,
      why: `threads.tree is "${on ? 'on' : 'off'}" in ${source}. ${on ? TREE_KINDS[kind] : 'New threads work in the checkout.'}`,
    },
    changesets: { on, why: on ? 'Work stays in its tree until you land it.' : 'With trees off, an edit lands the moment it is approved.' },
    watching: { on: !unwatched, why: unwatched ? `Files are scanned, because ${unwatched}.` : 'Only files that changed are read.' },
    agents: survey?.agents ?? [],
    isolation: survey?.isolation ?? { sandboxed: false, why: 'The settings could not be read.' },
    staged: staged.map(({ id, title, files, stagedAt }) => ({
      id,
      title,
      stagedAt,
      files: files.length,
      project: core.threads.exactly(id)?.facts.project ?? '',
    })),
  };
}
