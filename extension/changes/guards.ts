import { resolve } from 'node:path';
import { ALLOWABLE_CODES, isRefusal, type AllowableCode, type OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { confirm } from '../ui/dialogs';
import { realPath, saveDocuments } from '../ui/editors';
import { withProgress } from '../ui/progress';
import { listed } from '../ui/text';

function explain({ message, details }: OffshootError): string {
  const unnamed = details.paths?.some((path) => !message.includes(path));
  return unnamed ? `${message}\n\n${listed(details.paths ?? [])}` : message;
}

export function saveFiles(folders: string[], paths: string[]): Promise<void> {
  const wanted = new Set(folders.flatMap((folder) => paths.map((path) => resolve(folder, path))));
  return saveDocuments((uri) => wanted.has(realPath(uri)));
}

/** Tries `attempt`. Each refusal that a person can settle is put to them once, and then it tries again. `action` is a verb for the buttons. */
export async function guarded<T>(
  services: Services,
  thread: ThreadSummary | undefined,
  action: string,
  attempt: (allow: AllowableCode[]) => Promise<T>,
): Promise<T> {
  const asked = new Set<string>();
  for (;;) {
    try {
      return await attempt(ALLOWABLE_CODES.filter((code) => asked.has(code)));
    } catch (error) {
      if (!isRefusal(error, ...ALLOWABLE_CODES, 'UNSAVED_CHANGES', 'RUN_ACTIVE')) throw error;
      const { holder, gone } = error.details;
      // Releasing one thread is no consent to a terminal agent that lives in another.
      const question = gone ? `release ${holder}` : error.code;
      if (asked.has(question)) throw error;
      asked.add(question);
      if (gone && holder) {
        await confirm('Release the thread?', error.message, `Release and ${action}`);
        await services.backend.call('changeset/release', { thread: holder });
      } else if (error.code === 'UNSAVED_CHANGES') {
        await confirm('Some of these files have unsaved changes in an editor.', explain(error), `Save and ${action}`);
        await saveFiles(
          thread ? [thread.tree.path, thread.checkout] : services.projects.all.map(({ path }) => path),
          error.details.paths ?? [],
        );
      } else if (error.code === 'RUN_ACTIVE') {
        if (!thread || holder !== thread.id) throw error;
        await confirm('This thread is still at work.', error.message, `Stop and ${action}`);
        await withProgress('Stopping', (options) => services.backend.call('run/cancel', { thread: holder }, options));
      } else {
        await confirm(`${action} anyway?`, explain(error), `${action} Anyway`);
      }
    }
  }
}
