import { join } from 'node:path';
import type { Confinement, Workplace } from '../agents/agent';
import type { Client } from '../protocol/connection';
import { environmentFor } from '../trees/environment';
import type { Thread } from './thread';

export function confinementOf(thread: Thread): Confinement | undefined {
  const { place, facts, context } = thread;
  if (!place || context.settings.resolve(facts.project).config.threads.sandbox === 'off') return undefined;
  const git = place.git && { commonDir: place.git.commonDir, treeGitDir: place.git.gitDir };
  return { home: context.home.path, checkout: facts.checkout, tree: place.root, git };
}

/** Where the thread's processes run, with the environment of the client that asks. */
export function workplaceOf(thread: Thread, client: Client): Workplace {
  const { id, root, facts, context } = thread;
  const cwd = join(root, facts.subfolder);
  const standsAlone = facts.kind !== 'off' && !facts.named;
  const env = environmentFor(client.facts.env, {
    home: context.home.path,
    thread: id,
    port: facts.port,
    root,
    cwd,
    checkout: facts.checkout,
    standsAlone,
  });
  return { thread: id, root, cwd, env, confinement: confinementOf(thread) };
}
