import { onTestFailed, onTestFinished } from 'vitest';
import { RunningBackend, type BackendOptions } from './running-backend';

/** A backend of the test's own, which goes when the test ends. A test that fails prints its log. */
export function testBackend(options?: BackendOptions) {
  const backend = new RunningBackend(options);
  let log = '';
  onTestFinished(async () => {
    log = backend.log;
    await backend.dispose();
  });
  onTestFailed(() => console.error(`The backend's log:\n${log}`));
  return backend;
}
