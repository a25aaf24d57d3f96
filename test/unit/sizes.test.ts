import { linkSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measure, sum } from '../../server/storage/sizes';
import { du } from '../support/du';
import { scratch, write } from '../support/folders';

const deadline = Infinity;

function world() {
  const root = scratch();
  const folder = join(root, '文件');
  write(root, { big: Buffer.alloc(300_000, 1), shared: Buffer.alloc(50_000, 1) });
  write(folder, { 'a/b/twice': Buffer.alloc(20_000, 1), sparse: '', small: 'x' });
  writeFileSync(Buffer.concat([Buffer.from(`${folder}/`), Buffer.of(0xff)]), 'x');
  truncateSync(join(folder, 'sparse'), 2 ** 30);
  linkSync(join(folder, 'a/b/twice'), join(folder, 'again'));
  linkSync(join(root, 'shared'), join(folder, 'shared'));
  symlinkSync(root, join(folder, 'link'));
  return { root, folder };
}

test('counts what du counts, with hard links, sparse files, links and odd names', async () => {
  const { folder } = world();
  expect(await measure(folder, { deadline })).toEqual({ bytes: du(folder), atLeast: false, cutShort: 0 });
});

test('can leave out files that also have a name outside', async () => {
  const { root, folder } = world();
  expect((await measure(folder, { deadline, unsharedOnly: true })).bytes).toBe(du(folder) - du(join(root, 'shared')));
});

test('a missing path is exactly nothing, and one that cannot be read is not', async () => {
  const root = scratch();
  symlinkSync('loop', join(root, 'loop'));
  expect(await measure(join(root, 'gone'), { deadline: 0 })).toEqual({ bytes: 0, atLeast: false, cutShort: 0 });
  expect(await measure(join(root, 'loop/x'), { deadline })).toMatchObject({
    atLeast: true,
    why: expect.stringContaining('cannot be read'),
  });
});

test('a count cut short says so, and so does every sum that holds it', async () => {
  const { folder } = world();
  const [short, whole] = [await measure(folder, { deadline: 0 }), await measure(folder, { deadline })];
  expect(short).toMatchObject({ atLeast: true, cutShort: 1, why: expect.stringContaining('limits.sizeCountSeconds') });
  expect(sum([whole, sum([short, short])])).toEqual({ bytes: whole.bytes + 2 * short.bytes, atLeast: true, cutShort: 2, why: short.why });
  expect(sum([whole])).toEqual(whole);
});
