import { push } from '../changesets/branches';
import { changesetOf, refresh, refreshQuietly, stage } from '../changesets/changeset';
import { commitToBranch } from '../changesets/commit';
import { resolve } from '../changesets/conflicts';
import { drop } from '../changesets/drop';
import { landingsOf } from '../changesets/history';
import { land } from '../changesets/land';
import { undoLanding } from '../changesets/undo';
import { update } from '../changesets/update';
import { verify } from '../changesets/verify';
import type { Core } from '../core/core';
import { diagnose } from '../core/doctor';
import { listChangesets, listThreads } from '../core/lists';
import { listProjects, projectPath, resolveProject } from '../core/projects';
import type { Call, Handlers } from '../protocol/connection';
import { compare } from '../runs/compare';
import { newThread } from '../runs/create';
import { detailOf, matchingFiles, prepare, previewUrl, treeStatus } from '../runs/detail';
import { conflictsPrompt, reviewPrompt } from '../runs/follow-ups';
import { fork, previewFork } from '../runs/fork';
import { answer } from '../runs/host';
import { followMove } from '../runs/move';
import { ask, continueRun, retitleOrChoose } from '../runs/prompt';
import { wake } from '../runs/rebuild';
import { repair } from '../runs/repair';
import { previewRestore, restore } from '../runs/restore';
import { awaitSetup, setupAgain } from '../runs/setup';
import { release, terminalEnded, terminalLaunch, terminalStarted } from '../runs/terminal';
import { diffSnapshots, readFromSnapshot, takeSnapshot } from '../runs/timeline';
import { tryWays } from '../runs/try-ways';
import { archive } from '../storage/archive';
import { compactSoon } from '../storage/compaction';
import { deleteClean, deleteThread, previewDelete } from '../storage/delete';
import { storageReport } from '../storage/report';
import { keepReserveSoon } from '../storage/reserve';
import { forkPointOf } from '../threads/fork-point';
import { withThread, type OpenThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { summaryOf } from '../threads/view';

type OfThread = { thread: string };

export function handlersOf(core: Core): Omit<Handlers, 'client/update' | 'backend/stop' | 'backend/settle'> {
  const { threads, settings, clients, agents } = core;
  const find = ({ thread }: OfThread): Thread => threads.find(thread);
  const projectOf = ({ project }: { project: string }): string => projectPath(core, project);
  const anyProject = ({ project }: { project?: string }): string | undefined =>
    project === undefined ? undefined : projectPath(core, project);
  /** For an operation that takes its turn in the thread. */
  const opened =
    <P extends OfThread, R>(operation: (open: OpenThread, params: P, call: Call) => Promise<R>) =>
    (params: P, call: Call): Promise<R> =>
      withThread(find(params), (open) => operation(open, params, call));
  /** For one that changes the tree's files, and so needs an archived tree back, with its setup done. */
  const awake =
    <P extends OfThread, R>(operation: (params: P, call: Call) => Promise<R>) =>
    async (params: P, call: Call): Promise<R> => {
      if (find(params).facts.archived) await awaitSetup(await wake(find(params), call));
      return operation(params, call);
    };
  const thenSummary =
    <P extends OfThread>(operation: (thread: Thread, params: P, call: Call) => unknown) =>
    async (params: P, call: Call): Promise<ReturnType<typeof summaryOf>> => {
      const thread = find(params);
      await operation(thread, params, call);
      return summaryOf(thread);
    };
  const nothing = async (work: unknown): Promise<null> => (await work, null);

  return {
    'backend/doctor': (params, { client }) => diagnose(core, projectOf(params), client),

    'project/resolve': ({ path, search }) => resolveProject(core, path, Boolean(search)),
    'project/list': ({ include }) => listProjects(core, include ?? []),
    'project/settings': (params) => settings.settings(projectOf(params)),
    'project/save': (params) => settings.save(projectOf(params), params.layer, params.values),
    'project/trust': (params) => settings.trust(projectOf(params), params),
    'project/revoke': (params) => settings.revoke(projectOf(params)),
    'agents/survey': (params, { client }) => agents.survey(settings.resolve(projectOf(params)).config, clients.modelAccess(client)),
    'agents/serverModels': ({ baseUrl }) => agents.serverModels(baseUrl),

    'thread/new': async (params, call) => {
      const thread = await newThread(core, { ...params, project: projectOf(params) }, call);
      compactSoon(core, thread.facts.project);
      keepReserveSoon(core);
      return summaryOf(thread);
    },
    'thread/list': (params, { client }) => listThreads(core, anyProject(params), client),
    'thread/summary': ({ thread }) => summaryOf(threads.lookUp(thread)),
    'thread/get': (params) => detailOf(find(params)),
    'thread/watch': (params, { client }) => detailOf(find(params), ({ id }) => clients.watch(client, id, 1)),
    'thread/unwatch': ({ thread }, { client }) => nothing(clients.watch(client, thread, -1)),
    'thread/prepare': (params, call) => prepare(find(params), call),
    'thread/update': thenSummary(retitleOrChoose),
    'thread/files': opened((open, { query }) => matchingFiles(open, query)),
    'thread/fork': opened(async (open, params, call) => summaryOf(await fork(open, params, call))),
    'thread/forkPreview': opened((open, params) => previewFork(open, params)),
    'thread/forkPoint': (params) => forkPointOf(find(params)),
    'thread/compare': (params) => compare(params.threads.map((thread) => find({ thread }))),
    'thread/tryWays': async (params, call) => (await tryWays(find(params), params, call)).map(summaryOf),
    'thread/deletePreview': ({ thread }) => previewDelete(threads.lookUp(thread)),
    'thread/delete': async (params) => {
      const thread = threads.lookUp(params.thread);
      await deleteThread(thread, params.confirm);
      return { deleted: thread.id };
    },
    'thread/archive': thenSummary((thread, params) => archive(thread, params)),

    'run/ask': (params, call) => ask(find(params), params, call),
    'run/continue': (params, call) => continueRun(find(params), params.changeset, call),
    'run/cancel': thenSummary((thread) => thread.stopActivities()),
    'run/answer': (params) => nothing(answer(find(params), params.question, params.option)),
    'run/review': (params, call) => ask(find(params), { text: reviewPrompt(find(params), params.comments) }, call),
    'run/resolveConflicts': async (params, call) => ask(find(params), { text: await conflictsPrompt(find(params)) }, call),

    'terminal/launch': (params, call) => terminalLaunch(find(params), params.agent, call),
    'terminal/started': (params) => nothing(terminalStarted(find(params), params.pid)),
    'terminal/ended': (params) => nothing(terminalEnded(find(params))),

    'tree/status': (params, { client }) => treeStatus(find(params), client),
    'tree/setup': awake((params, { client }) => setupAgain(find(params), client)),
    'tree/awaitSetup': (params) => awaitSetup(find(params)),
    'tree/repair': thenSummary(async (thread, { project }, call) => {
      if (project !== undefined) await followMove(core, thread.facts.project, projectOf({ project }));
      await repair(thread, call);
    }),
    'tree/preview': awake(async (params) => ({ url: await previewUrl(core.previews, find(params), params.page) })),

    'snapshot/take': opened((open) => takeSnapshot(open, 'manual')),
    'snapshot/diff': opened(diffSnapshots),
    'snapshot/read': (params) => readFromSnapshot(core, { ...params, project: projectOf(params) }),
    'snapshot/restorePreview': opened(previewRestore),
    'snapshot/restore': awake(opened((open, params, { signal }) => restore(open, params, signal))),

    'changeset/list': (params) => listChangesets(core, anyProject(params)),
    'changeset/get': opened(async (open, { hunks }) => changesetOf(open, await stage(open), hunks)),
    'changeset/land': opened((open, params, { signal }) => land(open, params, signal)),
    'changeset/drop': awake(opened((open, params, { signal }) => drop(open, params, signal))),
    'changeset/release': async (params) => ({ released: await release(find(params)) }),
    'changeset/update': awake(opened((open, params, call) => update(open, params, call).finally(() => refreshQuietly(open)))),
    'changeset/conflicts': opened((open) => refresh(open).then(() => open.thread.facts.conflicts)),
    'changeset/resolve': awake(
      opened(async (open, { path, take }) => {
        await resolve(open, path, take);
        await refreshQuietly(open);
        return open.thread.facts.conflicts;
      }),
    ),
    'changeset/verify': awake(async (params, { client, signal }) => {
      await awaitSetup(find(params));
      return verify(find(params), client, signal);
    }),
    'changeset/commit': opened(commitToBranch),
    'changeset/push': opened((open, { branch }, call) => push(open, branch, call)),
    'changeset/history': (params) => landingsOf(core, projectOf(params)),
    'changeset/undo': (params) => undoLanding(core, projectOf(params), params.landing, params),

    'storage/report': (params) => storageReport(core, anyProject(params)),
    'storage/deleteClean': (params) => deleteClean(params.threads.flatMap((id) => threads.exactly(id) ?? [])),
    'storage/emptyTrash': () => core.trash.empty(),
  };
}
