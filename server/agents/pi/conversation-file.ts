import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isAbsent, writeWhole } from '../../system/files';

/** A session's id is the name of its file: a log with one entry a line, which pi only appends to. */
export function conversationFile(stateDir: string, sessionId: string): string {
  return join(stateDir, basename(sessionId));
}

/** Copies the log up to the entry `cursor`, so that a fork holds nothing that came later. False when there is no such entry. */
export async function copyConversation(sessionId: string, cursor: string, fromStateDir: string, toStateDir: string): Promise<boolean> {
  const log = await readFile(conversationFile(fromStateDir, sessionId)).catch((error: unknown) =>
    isAbsent(error) ? Buffer.of() : Promise.reject(error),
  );
  const entry = log.indexOf(`"id":"${cursor}"`);
  const end = entry < 0 ? -1 : log.indexOf('\n', entry);
  if (end < 0) return false;
  await writeWhole(conversationFile(toStateDir, sessionId), log.subarray(0, end + 1));
  return true;
}
