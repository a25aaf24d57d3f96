import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { Home } from '../../server/system/home';
import { du } from '../support/du';
import { read, scratch, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { project } from '../support/threads';

const config = { threads: { spares: 0 } };
const storeOf = (home: string, path: string) => join(new Home(home).project(path), 'store');

test('work goes on while the store is packed, and what it stores meanwhile is kept', async () => {
  const bin = scratch();
  const holdsPacking = `case "$*" in *--revs*) touch ${bin}/packing; until [ -e ${bin}/go ]; do sleep 0.02; done;; esac`;
  writeFileSync(join(bin, 'git'), `#!/bin/sh\n${holdsPacking}\nexec ${which.sync('git')} "$@"\n`, { mode: 0o755 });
  const { backend, start } = project({ 'a.txt': 'one\n' }, { config, env: { PATH: `${bin}:${process.env.PATH}` } });
  const [kept, deleted] = [await start(), await start()];
  await deleted.call('thread/delete');
  const settled = backend.call('backend/settle', {});
  await eventually(() => read(bin, 'packing'));

  write(kept.tree, { 'a.txt': 'meanwhile\n' });
  const { id: snapshot } = await kept.snapshot();
  write(bin, { go: '' });
  await settled;
  await backend.restart();
  write(kept.tree, { 'a.txt': 'later\n' });
  await kept.restore({ snapshot });
  expect(read(kept.tree, 'a.txt')).toBe('meanwhile\n');
});

test('states that were only looked at do not pile up in the store', async () => {
  const { backend, path, start } = project({ 'a.txt': 'one\n' }, { config });
  const thread = await start();
  const content = randomBytes(17 * 2 ** 20);
  const store = storeOf(backend.home, path);
  // The leavings of an earlier backend count too.
  writeFileSync(join(store, 'objects/pack/merged-0.pack'), Buffer.alloc(200 * 2 ** 20));
  for (let look = 0; look < 4; look++) {
    content[0] = look;
    write(thread.tree, { 'data.db': content });
    await thread.changes();
  }
  await backend.call('backend/settle', {});
  // The newest state stays, and the one that the tree's cached stamps name.
  expect(du(store)).toBeLessThan(3 * content.length);
  await thread.land();
  expect(readFileSync(join(path, 'data.db')).equals(content)).toBe(true);
});

test('a small pack that a power cut tore is cleared away, and its files are stored again', async () => {
  const { backend, path, start } = project({ 'a.txt': 'one\n' }, { config });
  const thread = await start();
  const packs = join(storeOf(backend.home, path), 'objects/pack');
  await backend.stop();
  const before = readdirSync(packs);
  write(thread.tree, { 'a.txt': 'two\n' });
  await thread.changes();
  await backend.kill();
  const torn = readdirSync(packs).filter((name) => !before.includes(name));
  expect(torn).toHaveLength(2);
  truncateSync(join(packs, torn[0]));

  await thread.land();
  expect(read(path, 'a.txt')).toBe('two\n');
  expect(readdirSync(packs)).not.toContain(torn[0]);
});
