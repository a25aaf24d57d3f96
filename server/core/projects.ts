import { statSync } from 'node:fs';
import { basename, isAbsolute, relative, sep } from 'node:path';
import { realPathIfPresent } from '../git/repository';
import { requireGit } from '../git/version';
import { isRefusal, OffshootError } from '../protocol/errors';
import type { Config, ProjectInfo } from '../protocol/projects';
import type { Result } from '../protocol/requests';
import { isInside } from '../system/files';
import type { Context } from '../threads/context';
import type { Thread } from '../threads/thread';
import { repositoryOf, type Placed } from '../trees/checkout';

function threadAt({ home, threads }: Context, path: string): Thread | undefined {
  return isInside(home.trees, path) ? threads.exactly(relative(home.trees, path).split(sep)[0] ?? '') : undefined;
}

/** The real path of the project that a client means. One that has gone is still known by what is stored of it. */
export function projectPath(context: Context, given: string): string {
  if (!isAbsolute(given)) throw new OffshootError('BAD_REQUEST', `The project "${given}" must be given as an absolute path.`);
  const path = realPathIfPresent(given);
  if (!path && context.projects.stored().includes(given)) return given;
  if (!path || !statSync(path).isDirectory()) throw new OffshootError('PROJECT_MISSING', `${given} is not a folder.`);
  const project = threadAt(context, path)?.facts.project ?? path;
  if (isInside(context.home.path, project))
    throw new OffshootError('BAD_REQUEST', `${given} is part of Offshoot's own data, not a project.`);
  return project;
}

/** An open project knows its repository already, which saves a process. */
async function repositoryAt(context: Context, path: string): Promise<Placed | undefined> {
  return context.threads.of(path).length > 0 ? (await (await context.projects.open(path)).checkout()).repository : repositoryOf(path);
}

function configIfValid({ settings }: Context, path: string): Config | undefined {
  try {
    return settings.resolve(path).config;
  } catch (error) {
    if (isRefusal(error, 'INVALID_CONFIG', 'DAMAGED_DATA')) return undefined; // its settings page says why
    throw error;
  }
}

export async function projectInfo(context: Context, path: string): Promise<ProjectInfo> {
  await requireGit();
  const repository = await repositoryAt(context, path);
  const { trusted, files } = context.settings.trustOf(path);
  const config = configIfValid(context, path);
  return {
    path,
    trusted,
    name: basename(path) || path,
    kind: !repository ? 'folder' : repository.prefix ? 'subfolder' : 'repository',
    repository: repository?.top ?? null,
    trees: config?.threads.tree ?? 'on',
    scope: config?.threads.scope ?? 'folder',
    awaitsApproval: files.some(({ state }) => state !== 'approved'),
    threads: context.threads.of(path).length,
  };
}

/** The nearest folder around `path` that has threads, within its repository; else that repository; else the folder itself. */
async function projectAround(context: Context, path: string): Promise<string> {
  const known = [...new Set(context.threads.usable.filter(({ facts }) => !facts.named).map(({ facts }) => facts.project))];
  const nearest = known.filter((project) => isInside(project, path)).sort((a, b) => b.length - a.length)[0];
  if (nearest === path) return path;
  const top = (await repositoryOf(path))?.top;
  return nearest && (!top || isInside(top, nearest)) ? nearest : (top ?? path);
}

export async function resolveProject(context: Context, given: string, search: boolean): Promise<Result<'project/resolve'>> {
  const path = projectPath(context, given);
  const thread = threadAt(context, realPathIfPresent(given) ?? given);
  return { ...(await projectInfo(context, search && !thread ? await projectAround(context, path) : path)), thread: thread?.id ?? null };
}

export function listProjects(context: Context, include: string[]): Promise<ProjectInfo[]> {
  const open = include.filter((path) => realPathIfPresent(path)).map((path) => projectPath(context, path));
  return Promise.all([...new Set([...open, ...context.projects.stored()])].map((path) => projectInfo(context, path)));
}
