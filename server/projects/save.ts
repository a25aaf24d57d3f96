import { isRefusal, OffshootError } from '../protocol/errors';
import { editSettings, jsonAt } from './config-edit';
import { parseSettings } from './config-text';

interface Target {
  file: string;
  owner: 'user' | 'project';
  maxBytes: number;
}

/** The file's text with `values` set. It refuses a file that is invalid now, or would be afterwards. */
export function editChecked(text: string, values: Record<string, unknown>, { file, owner, maxBytes }: Target): string {
  try {
    parseSettings(text, file, owner);
    const edited = editSettings(text, values);
    if (Buffer.byteLength(edited) > maxBytes)
      throw new OffshootError('LIMIT_EXCEEDED', `${file} would pass limits.inputBytes (${maxBytes} bytes).`);
    parseSettings(edited, file, owner);
    return edited;
  } catch (error) {
    if (!isRefusal(error, 'INVALID_CONFIG', 'LIMIT_EXCEEDED')) throw error;
    throw new OffshootError(error.code, `Nothing was saved. ${error.message}`, error.details);
  }
}

/** The settings page shows approved values, so saving over a value that awaits approval would lose it unseen. */
export function refuseToReplaceUnapproved(file: string, present: string, approved: string, values: Record<string, unknown>): void {
  const key = Object.keys(values).find((key) => {
    const now = jsonAt(present, key);
    return now !== undefined && now !== jsonAt(approved, key) && now !== JSON.stringify(values[key]);
  });
  if (key === undefined) return;
  const message = `Nothing was saved: ${file} has a value for ${key} that you have not approved. Review and approve that version first.`;
  throw new OffshootError('STALE', message, { file, key });
}
