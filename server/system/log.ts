/** The backend's standard error is its log file. Never pass a key, a prompt or a file's content. */
export function log(message: string, error?: unknown): void {
  const cause = error instanceof Error ? (error.stack ?? error.message) : JSON.stringify(error);
  console.error(`${new Date().toISOString()} ${message}${error === undefined ? '' : `: ${cause}`}`);
}
