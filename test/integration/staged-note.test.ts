import { expect, test } from 'vitest';
import { testModel } from '../support/agent-thread';
import { project } from '../support/threads';

test('pi is told which of the files that it reads are in the changeset, also of those changed in the same run', async () => {
  const model = await testModel();
  const config = { agents: { pi: { baseUrl: model.url, model: 'scripted-a' } }, threads: { spares: 0 } };
  const { start } = project({ '.gitignore': 'out/\n', same: 'same\n', edited: 'old\n' }, { config });
  const thread = await start({ choice: { agent: 'pi', mode: 'all' } });
  const writes = ['edited', 'new', 'out/built'].map((path) => `[[write ${path} | text]]`);
  const reads = ['same', 'edited', 'new', 'out/built', '.git'].map((path) => `[[read ${path}]]`);
  await thread.sh([...writes, ...reads].join(' '));
  const tools = (await thread.call('thread/get')).prompts[0].items.filter(({ kind }: any) => kind === 'tool').slice(writes.length);
  expect(tools.map(({ text }: any) => /^\[staged: (\w+)/.exec(text)?.[1])).toEqual([undefined, 'modified', 'added', undefined, undefined]);
});
