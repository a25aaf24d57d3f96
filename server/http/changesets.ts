import { Hono } from 'hono';
import * as Type from 'typebox';
import { OffshootError } from '../protocol/errors';
import type { Gateway } from './gateway';
import { allow, body, expect, files, project, projectFilter, query, wantsHunks, word } from './input';

const choosing = body({ files, expect, allow });
const committing = body({ files, expect, allow, branch: word, message: word });
const pushing = body({ branch: word });
const resolving = body({ path: word, take: Type.Enum(['thread', 'checkout', 'asIs']) });
const undoing = body({ project, landing: Type.Optional(word), allow });
const ofProject = query({ project });

export function changesetRoutes(backend: Gateway): Hono {
  const api = new Hono();

  api.get('/changesets', async (c) => c.json(await backend.call('changeset/list', projectFilter(c))));
  api.get('/changesets/:id', async (c) => c.json(await backend.call('changeset/get', { thread: c.req.param('id'), hunks: wantsHunks(c) })));
  for (const action of ['land', 'drop'] as const) {
    api.post(`/changesets/:id/${action}`, async (c) => {
      return c.json(await backend.call(`changeset/${action}`, { thread: c.req.param('id'), ...(await choosing(c)) }));
    });
  }
  for (const action of ['release', 'update', 'verify'] as const) {
    api.post(`/changesets/:id/${action}`, async (c) => {
      const thread = c.req.param('id');
      const { files, expect, allow } = await choosing(c);
      if (files) throw new OffshootError('BAD_REQUEST', `"${action}" acts on the whole changeset. Leave "files" out.`);
      if (expect !== undefined && expect !== (await backend.call('changeset/get', { thread })).token)
        throw new OffshootError('STALE', 'The changeset changed after you saw it, so nothing was done. Look at it again.');
      return c.json(await backend.call(`changeset/${action}`, { thread, allow }));
    });
  }
  api.get('/changesets/:id/conflicts', async (c) => c.json(await backend.call('changeset/conflicts', { thread: c.req.param('id') })));
  api.post('/changesets/:id/resolve', async (c) =>
    c.json(await backend.call('changeset/resolve', { thread: c.req.param('id'), ...(await resolving(c)) })),
  );
  api.post('/changesets/:id/commit', async (c) =>
    c.json(await backend.call('changeset/commit', { thread: c.req.param('id'), ...(await committing(c)) })),
  );
  api.post('/changesets/:id/push', async (c) =>
    c.json(await backend.call('changeset/push', { thread: c.req.param('id'), ...(await pushing(c)) })),
  );

  api.get('/landings', async (c) => c.json(await backend.call('changeset/history', ofProject(c))));
  api.post('/landings/undo', async (c) => c.json(await backend.call('changeset/undo', await undoing(c))));

  return api;
}
