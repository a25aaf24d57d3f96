import { RequestError, type ClientApp, type ClientContext } from '@agentclientprotocol/sdk/unstable';
import type { HashedFile } from '../../protocol/agents';
import { toErrorBody } from '../../protocol/errors';
import type { AgentContext, RunHost } from '../agent';
import { METHODS, trusted, type ChatPart, type ChatRequest } from './wire';

interface Run {
  context: AgentContext;
  host: RunHost;
}

/** The backend's side of pi's own requests, each served by the run in progress. */
export function servePi(app: ClientApp, current: () => Run | undefined): void {
  const serve = async <T>(work: (run: Run) => Promise<T>): Promise<T> => {
    const run = current();
    if (!run) throw RequestError.requestCancelled();
    return work(run).catch((error: unknown) => Promise.reject(new RequestError(-32603, toErrorBody(error).message)));
  };
  app
    .onRequest(METHODS.staged, trusted<{ path: string }>, ({ params }) =>
      serve(async ({ host }) => ({ status: await host.staged(params.path) })),
    )
    .onRequest(METHODS.verify, trusted<object>, () => serve(async ({ host }) => ({ report: await host.verify() })))
    .onRequest(METHODS.chat, trusted<ChatRequest>, ({ params: { id, chat }, agent, signal }) =>
      serve(async ({ context }) => {
        await context.access.chat(
          chat,
          (part) => void agent.notify<ChatPart>(METHODS.chatPart, { id, part }).catch(() => undefined),
          signal,
        );
        return {};
      }),
    );
}

/** Makes pi read its skills and context files again, as a restore or an update may have changed them. */
export async function piSkills(agent: ClientContext): Promise<HashedFile[]> {
  return (await agent.request<{ skills: HashedFile[] }>(METHODS.skills, {})).skills;
}
