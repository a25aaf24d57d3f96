import { resolve } from 'node:path';
import { ALLOWABLE_CODES, isRefusal, type AllowableCode, type OffshootError } from '../../server/protocol/errors';
import type { ThreadSummary } from '../../server/protocol/threads';
import type { Services } from '../services/services';
import { confirm } from '../ui/dialogs';
import { realPath, saveDocuments } from '../ui/editors';
import { withProgress } from '../ui/progress';
import { listed } from '../ui/text';
import { isBusy } from '../ui/thread-state';

function explain({ message, details }: OffshootError): string {
  const unnamed = details.paths?.some((path) => !message.includes(path));
  return unnamed ? `${message}\n\n${listed(details.paths ?? [])}` : message;
}

export function saveFiles(folders: string[], paths: string[]): Promise<void> {
  const wanted = new Set(folders.flatMap((folder) => paths.map((path) => resolve(folder, path))));
  return saveDocuments((uri) => wanted.has(realPath(uri)));
}

async function freeThread({ backend, threads }: Services, id: string, action: string, refusal: OffshootError): Promise<void> {
  if (isBusy(await threads.require(id))) {
    await confirm('This thread is still at work.', refusal.message, `Stop and ${action}`);
    await withProgress('Stopping', (options) => backend.call('run/cancel', { thread: id }, options));
  } else {
    await confirm("A run still holds this thread's changeset.", refusal.message, `Release and ${action}`);
    await backend.call('changeset/release', { thread: id });
  }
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
      if (!isRefusal(error, ...ALLOWABLE_CODES, 'UNSAVED_CHANGES', 'RUN_ACTIVE') || asked.has(error.code)) throw error;
      asked.add(error.code);
      if (error.code === 'UNSAVED_CHANGES') {
        await confirm('Some of these files have unsaved changes in an editor.', explain(error), `Save and ${action}`);
        await saveFiles(
          thread ? [thread.tree.path, thread.checkout] : services.projects.all.map(({ path }) => path),
          error.details.paths ?? [],
        );
      } else if (error.code === 'RUN_ACTIVE') {
        if (!thread) throw error;
        await freeThread(services, thread.id, action, error);
      } else {
        await confirm(`${action} anyway?`, explain(error), `${action} Anyway`);
      }
    }
  }
}
