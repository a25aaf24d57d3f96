import type { ReviewComment } from '../protocol/changesets';
import type { Backend } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';

/** A review comment from a client that has no editor to quote from. */
export type Remark = Pick<ReviewComment, 'path' | 'line' | 'text'> & Partial<Pick<ReviewComment, 'side' | 'endLine'>>;

/** Completes each remark with the lines that it is about. */
export async function quoteRemarks(backend: Pick<Backend, 'call'>, thread: string, remarks: Remark[]): Promise<ReviewComment[]> {
  const [{ project }, changeset] = await Promise.all([
    backend.call('thread/summary', { thread }),
    backend.call('changeset/get', { thread }),
  ]);
  return Promise.all(
    remarks.map(async ({ path, side = 'tree', line, endLine = line, text }) => {
      const file = await backend.call('snapshot/read', { project, path, snapshot: side === 'base' ? changeset.base : changeset.snapshot });
      if (!file) throw new OffshootError('NOT_FOUND', `The thread's ${side} has no file ${path}. Name a file of the changeset.`);
      const lines = Buffer.from(file.base64, 'base64').toString().split(/\r?\n/);
      if (line < 1 || endLine < line || endLine > lines.length) {
        throw new OffshootError(
          'BAD_REQUEST',
          `${path} has no lines ${line} to ${endLine}. Name lines that it has in the thread's ${side}.`,
        );
      }
      return { path, side, line, endLine, text, quote: lines.slice(line - 1, endLine).join('\n') };
    }),
  );
}
