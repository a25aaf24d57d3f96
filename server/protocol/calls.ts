import { CancellationToken, CancellationTokenSource, ErrorCodes, ResponseError } from 'vscode-jsonrpc/node';
import { OffshootError, toErrorBody, type ErrorBody } from './errors';
import { REFUSAL } from './wire';

const LSP_REQUEST_CANCELLED = -32800;

export function toResponseError(error: unknown): ResponseError<ErrorBody> {
  const body = toErrorBody(error);
  return new ResponseError(REFUSAL, body.message, body);
}

/** Undefined when the other side gave no answer at all. */
export function refusalOf(error: unknown): OffshootError | undefined {
  if (error instanceof OffshootError) return error;
  if (!(error instanceof ResponseError)) return undefined;
  if (error.code === REFUSAL) return OffshootError.from(error.data as ErrorBody);
  if (error.code === LSP_REQUEST_CANCELLED) return new OffshootError('CANCELLED', 'Cancelled.');
  return error.code === ErrorCodes.InternalError ? new OffshootError('INTERNAL', error.message) : undefined;
}

export function signalOf(token: CancellationToken): AbortSignal {
  if (token.isCancellationRequested) return AbortSignal.abort();
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** Sends a request whose token follows `signal`. */
export async function withToken<T>(signal: AbortSignal | undefined, send: (token: CancellationToken) => Promise<T>): Promise<T> {
  if (!signal) return send(CancellationToken.None);
  if (signal.aborted) throw new OffshootError('CANCELLED', 'Cancelled.');
  const source = new CancellationTokenSource();
  const cancel = (): void => source.cancel();
  signal.addEventListener('abort', cancel);
  try {
    return await send(source.token);
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}
