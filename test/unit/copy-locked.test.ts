import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { copyFolders } from '../../server/snapshots/disk/copy';
import { STAMP, stampInto } from '../../server/snapshots/disk/stamps';
import { scratch, write } from '../support/folders';

vi.mock('node:fs', async (real) => ({ ...(await real<object>()), copyFileSync: vi.fn() }));

test('a file that another program has locked is left to be written from the store', () => {
  const [from, to, stamps] = [scratch(), scratch(), new Float64Array(STAMP)];
  write(from, { locked: 'text' });
  stampInto(join(from, 'locked'), Infinity, stamps, 0);
  vi.mocked(copyFileSync).mockImplementation(() => {
    throw Object.assign(new Error('locked'), { code: 'EBUSY' });
  });
  expect(copyFolders([{ path: '', names: 'locked', stamps }], { from, to })).toMatchObject([{ missed: ['locked'] }]);
  expect(copyFileSync).toHaveBeenCalled();
});
