import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents } from '../support/folders';
import { eventually } from '../support/project-steps';
import { project } from '../support/threads';

test('a run that a killed backend cut off gets its files and an end snapshot', async () => {
  const { backend, start } = project({ 'a.txt': 'a\n' }, { config: { threads: { spares: 0, sandbox: 'off' } } });
  const thread = await start();
  const run = thread.call('run/ask', { text: 'echo more >> a.txt; touch new; sleep 60' }).catch(() => undefined);
  await eventually(() => expect(existsSync(join(thread.tree, 'new'))).toBe(true));
  await backend.kill();
  await run;

  await thread.drop();
  const { end } = (await thread.call('thread/get')).prompts[0];
  expect(end).toMatchObject({ stopReason: 'cut_off', files: [{ path: 'a.txt', added: 1 }, { path: 'new' }] });
  await thread.restore({ snapshot: end.snapshot });
  expect(contents(thread.tree)).toEqual({ 'a.txt': 'a\nmore\n', new: '' });
});
