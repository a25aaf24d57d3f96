import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyAction } from '../soak/actions';
import { History, HISTORY_CONFIG } from '../soak/history';
import { assertNoOrphans } from '../soak/inspect';
import { testBackend } from '../support/backend';

test('random histories change files only as the model says, and every snapshot restores exactly', { timeout: 300_000 }, async () => {
  const backend = testBackend({ config: HISTORY_CONFIG });
  const restart = (inGoodOrder: boolean) => (inGoodOrder ? backend.stop() : backend.kill());
  const followsTheModel = fc.asyncProperty(fc.array(anyAction, { minLength: 60, maxLength: 90 }), async (actions) => {
    const history = new History(backend, restart);
    await history.play(actions);
    await assertNoOrphans(backend, history.project);
  });
  await fc.assert(followsTheModel, { seed: 1, numRuns: 3, unbiased: true, endOnFailure: true });
  expect(backend.log).not.toMatch(/Could not|Uncaught|Unhandled/);
});
