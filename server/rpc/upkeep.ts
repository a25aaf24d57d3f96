import { copyFileSync, existsSync, truncateSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { logFile } from '../protocol/socket';
import { statIfPresent } from '../system/files';
import type { Home } from '../system/home';
import type { Claim } from './claim';

const LOG_BYTES = 2 ** 20;
const UNWATCHED_CHECK_MS = 5000;

/** The log is this process's standard error, which cannot be reopened, so it is copied aside and emptied. */
function trimLog(home: Home): void {
  const file = logFile(home.path);
  if ((statIfPresent(file)?.size ?? 0) <= LOG_BYTES) return;
  try {
    copyFileSync(file, `${file}.old`);
    truncateSync(file);
  } catch {
    // Logging the failure would only bring us back here.
  }
}

/** Bounds the log, and calls `onLost` when the home or the claim on it is removed. It sleeps until something changes there. */
export function watchHome(home: Home, claim: Claim, onLost: () => void): void {
  const check = (): void => (claim.files.every((file) => existsSync(file)) ? trimLog(home) : onLost());
  try {
    for (const folder of [home.path, ...claim.files.map((file) => dirname(file))]) watch(folder, check).on('error', check);
  } catch {
    setInterval(check, UNWATCHED_CHECK_MS); // the user's limit of watches is used up
  }
  check();
}
