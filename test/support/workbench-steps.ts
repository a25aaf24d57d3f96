import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { PATIENCE_MS, Workbench, type WorkbenchOptions } from './workbench';

/** One workbench for all the tests of a file. A test that fails leaves a picture of the window. */
export function sharedWorkbench(ready: (workbench: Workbench) => unknown, options?: WorkbenchOptions) {
  let workbench: Workbench | undefined;
  beforeAll(async () => {
    workbench = await Workbench.start(options);
    await ready(workbench);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await workbench?.screenshot(`failed ${task.name}`);
  });
  afterAll(() => workbench?.close());
}

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: PATIENCE_MS });
