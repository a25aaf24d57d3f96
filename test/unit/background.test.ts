import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Background } from '../../server/system/background';

test('a job that is asked for while it runs is run once more, afterwards', async () => {
  const background = new Background();
  const events: string[] = [];
  const job = async () => {
    events.push('start');
    if (events.length === 1) for (let asked = 0; asked < 3; asked++) background.soon('job', 0, job);
    await sleep(20);
    events.push('end');
  };
  background.soon('job', 0, job);
  await expect.poll(() => events).toEqual(['start', 'end', 'start', 'end']);
  await background.settle();
  expect(events).toHaveLength(4);
});
