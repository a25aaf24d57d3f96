import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { createHash, timingSafeEqual } from 'node:crypto';
import { OffshootError } from '../protocol/errors';

export interface Access {
  port: number;
  token: string;
  bodyBytes: number;
}

/** Keeps out web pages, also one whose own name has been pointed at this machine. */
export function loopbackOnly({ port }: Access): MiddlewareHandler {
  const own = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`));
  return (context, next) => {
    const [host, origin] = [context.req.header('host')?.toLowerCase(), context.req.header('origin')];
    if (own.some((url) => url.host === host) && (origin === undefined || own.some((url) => url.origin === origin))) return next();
    throw new OffshootError(
      'FORBIDDEN',
      `This API refuses a foreign Host or Origin. Call it as http://127.0.0.1:${port}, and not from a web page.`,
    );
  };
}

export function bearerOnly({ token }: Access): MiddlewareHandler {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = hash(token);
  return (context, next) => {
    const given = /^Bearer +(.+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(hash(given), expected)) return next();
    context.header('WWW-Authenticate', 'Bearer');
    throw new OffshootError(
      'UNAUTHORIZED',
      'The token is missing or wrong. Send the one that `offshoot serve` printed, as "Authorization: Bearer <token>".',
    );
  };
}

export function boundedBody({ bodyBytes }: Access): MiddlewareHandler {
  return bodyLimit({
    maxSize: bodyBytes,
    onError: () => {
      throw new OffshootError(
        'LIMIT_EXCEEDED',
        `The body is over the limit of ${bodyBytes} bytes. Send less, or raise limits.inputBytes and serve again.`,
      );
    },
  });
}
