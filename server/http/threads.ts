import { Hono, type Context } from 'hono';
import * as Type from 'typebox';
import { onceSetUp } from '../client/ready';
import { OffshootError } from '../protocol/errors';
import type { Params } from '../protocol/requests';
import type { Gateway } from './gateway';
import { allow, body, expect, files, ordinal, project, projectFilter, query, wantsHunks, word } from './input';

const { Optional } = Type;

const newThread = body({
  project,
  title: Optional(Type.String()),
  agent: Optional(word),
  tree: Optional(Type.Enum(['on', 'off'])),
  scope: Optional(Type.Enum(['folder', 'repository'])),
  files,
});
const renaming = body({ title: word });
const forking = body({ prompt: Optional(ordinal), now: Optional(Type.Boolean()), takeContext: Optional(Type.Boolean()) });
const restoring = body({ prompt: Optional(ordinal), snapshot: Optional(word), files, expect, allow });
const undoing = body({ expect, allow });
const archiving = body({ allow });
const confirmation = query({ confirm: Optional(word) });
const span = query({ from: word, to: Optional(word), hunks: Optional(Type.String()) });
const comparing = query({ threads: Type.String({ pattern: '^[^,]+(,[^,]+)+$' }) });

async function restoreRequest(thread: string, context: Context): Promise<Params<'snapshot/restore'>> {
  const { prompt, snapshot, ...rest } = await restoring(context);
  if (prompt !== undefined && snapshot === undefined) return { thread, to: { prompt }, ...rest };
  if (snapshot !== undefined && prompt === undefined) return { thread, to: { snapshot }, ...rest };
  throw new OffshootError('BAD_REQUEST', 'The body must have either "prompt" or "snapshot".');
}

export function threadRoutes(backend: Gateway): Hono {
  const api = new Hono();

  api.post('/threads', async (c) => {
    const { agent, project: path, ...rest } = await newThread(c);
    const resolved = await backend.call('project/resolve', { path });
    return c.json(await onceSetUp(backend, await backend.call('thread/new', { ...rest, project: resolved.path, choice: { agent } })));
  });
  api.get('/threads', async (c) => c.json(await backend.call('thread/list', projectFilter(c))));
  api.get('/threads/:id', async (c) => c.json(await backend.call('thread/get', { thread: c.req.param('id') })));
  api.patch('/threads/:id', async (c) =>
    c.json(await backend.call('thread/update', { thread: c.req.param('id'), ...(await renaming(c)) })),
  );
  api.post('/threads/:id/fork', async (c) =>
    c.json(await onceSetUp(backend, await backend.call('thread/fork', { thread: c.req.param('id'), ...(await forking(c)) }))),
  );
  api.get('/threads/:id/manifest', async (c) => c.json(await backend.call('thread/forkPoint', { thread: c.req.param('id') })));
  api.get('/compare', async (c) => c.json(await backend.call('thread/compare', { threads: comparing(c).threads.split(',') })));

  api.post('/threads/:id/snapshots', async (c) => c.json(await backend.call('snapshot/take', { thread: c.req.param('id') })));
  api.get('/threads/:id/snapshots', async (c) => c.json((await backend.call('thread/get', { thread: c.req.param('id') })).snapshots));
  api.get('/threads/:id/diff', async (c) =>
    c.json(await backend.call('snapshot/diff', { thread: c.req.param('id'), ...span(c), hunks: wantsHunks(c) })),
  );
  api.post('/threads/:id/restore', async (c) => c.json(await backend.call('snapshot/restore', await restoreRequest(c.req.param('id'), c))));
  api.post('/threads/:id/restore/preview', async (c) =>
    c.json(await backend.call('snapshot/restorePreview', await restoreRequest(c.req.param('id'), c))),
  );
  api.post('/threads/:id/restore/undo', async (c) => {
    return c.json(await backend.call('snapshot/restore', { thread: c.req.param('id'), to: { undo: true }, ...(await undoing(c)) }));
  });

  api.post('/threads/:id/archive', async (c) =>
    c.json(await backend.call('thread/archive', { thread: c.req.param('id'), ...(await archiving(c)) })),
  );
  api.get('/threads/:id/delete-preview', async (c) => c.json(await backend.call('thread/deletePreview', { thread: c.req.param('id') })));
  api.delete('/threads/:id', async (c) => c.json(await backend.call('thread/delete', { thread: c.req.param('id'), ...confirmation(c) })));
  api.get('/trees', async (c) => c.json(await backend.call('storage/report', projectFilter(c))));

  return api;
}
