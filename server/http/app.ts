import { Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { OffshootError, toErrorBody, type ErrorCode } from '../protocol/errors';
import { changesetRoutes } from './changesets';
import type { Gateway } from './gateway';
import { bearerOnly, boundedBody, loopbackOnly, type Access } from './guards';
import { runRoutes } from './runs';
import { threadRoutes } from './threads';

/** Any other refusal is about the state that things are in. */
const CONFLICT = 409;
const STATUSES: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  BAD_REQUEST: 400,
  AMBIGUOUS_ID: 400,
  UNSAFE_PATH: 400,
  FILES_REQUIRED: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  INTERNAL: 500,
  BACKEND_UNAVAILABLE: 503,
};

export function createApp(gateway: Gateway, access: Access): Hono {
  const app = new Hono({ strict: false });
  app.use(loopbackOnly(access), bearerOnly(access), boundedBody(access));
  for (const routes of [threadRoutes, runRoutes, changesetRoutes]) app.route('/api', routes(gateway));
  app.notFound(({ req }) => {
    throw new OffshootError('NOT_FOUND', `There is no route ${req.method} ${req.path}. The manual's HTTP page lists them.`);
  });
  app.onError((thrown, context) => {
    const error = toErrorBody(thrown);
    return context.json({ error }, STATUSES[error.code] ?? CONFLICT);
  });
  return app;
}
