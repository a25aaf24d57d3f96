import { join } from 'node:path';
import { OffshootError } from '../protocol/errors';
import { readTextIfPresent, writeWhole } from '../system/files';
import type { Home } from '../system/home';

const FORMAT = 1;

export interface Approvals {
  trusted: boolean;
  /** The text in force for each of the project's files: what the user approved, with what they saved since. */
  files: Record<string, string>;
}

export const NOTHING_APPROVED: Approvals = { trusted: false, files: {} };

export function approvalsFile(home: Home, project: string): string {
  return join(home.project(project), 'approved.json');
}

function parse(text: string): (Partial<Approvals> & { format?: number }) | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export function readApprovals(file: string): Approvals {
  const text = readTextIfPresent(file);
  if (text === undefined) return NOTHING_APPROVED;
  const { format = 0, trusted, files } = parse(text) ?? {};
  if (format > FORMAT) throw new OffshootError('NEWER_FORMAT', `${file} was written by a newer Offshoot. Update Offshoot.`, { file });
  if (format !== FORMAT || typeof trusted !== 'boolean' || !files || Object.values(files).some((text) => typeof text !== 'string')) {
    const message = `The record of approved settings, ${file}, is damaged. Trust the project again, or revoke its trust.`;
    throw new OffshootError('DAMAGED_DATA', message, { file });
  }
  return { trusted, files };
}

export function writeApprovals(file: string, approvals: Approvals): Promise<void> {
  return writeWhole(file, JSON.stringify({ format: FORMAT, ...approvals }));
}
