import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentChoice } from '../protocol/agents';
import { OffshootError } from '../protocol/errors';
import type { Config } from '../protocol/projects';
import { statIfPresent } from '../system/files';
import { relativePath } from '../threads/choose';
import type { Context } from '../threads/context';

// What a request for a thread or a run says: its title, its agent, and the files that it names.

export function titleFrom(text: string, most = 60): string {
  const line = text.trim().split('\n', 1)[0]?.replace(/\s+/g, ' ') ?? '';
  return line.length > most ? `${line.slice(0, most - 1).toWellFormed()}…` : line;
}

/** A model or thinking level belongs to its agent, so changing the agent clears them. */
export function chosen(context: Context, config: Config, present: AgentChoice, change: Partial<AgentChoice> = {}): AgentChoice {
  const given = Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined));
  const kept =
    change.agent === undefined || change.agent === present.agent ? present : { ...present, model: undefined, thinking: undefined };
  const choice: AgentChoice = { ...kept, ...given };
  context.agents.kindOf(choice.agent, config);
  return { ...choice, systemPrompt: choice.systemPrompt || undefined };
}

/** The files that a prompt names with `@path`, among those that exist. */
export function mentionedIn(text: string, folder: string): string[] {
  const mentions = [...text.matchAll(/(?:^|\s)@(?:"([^"]+)"|(\S+))/g)].map((match) => match[1] ?? match[2] ?? '');
  const isInFolder = (path: string): boolean => path !== '' && !/^\/|\.\.|\0/.test(path) && existsSync(join(folder, path));
  return mentions.flatMap((mention) => [mention, mention.replace(/[.,;:!?)]+$/, '')].find(isInFolder) ?? []);
}

export function namedPaths(typed: string[], checkout: string): string[] {
  return typed.map((name) => {
    const path = relativePath(name, [checkout]);
    if (!path || !statIfPresent(join(checkout, path)))
      throw new OffshootError('NOT_FOUND', `${name} is not a file or folder in ${checkout}.`);
    return path;
  });
}
