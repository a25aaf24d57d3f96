import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readlinkSync, realpathSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyIn, type CopyInOptions } from '../../server/trees/copy-in';
import { reach } from '../../server/trees/copy-patterns';
import { contents, read, scratch, write } from '../support/folders';

const FILES = [
  '.env',
  'app/.env',
  'app/build',
  'build/out.js',
  'keys/a/b.pem',
  'keys/note',
  'node_modules/p/.env',
  'node_modules/.cache/x',
  'tracked',
];
const IGNORED = ['.env', 'app/.env', 'app/build', 'build', 'keys/', 'node_modules'];

function world() {
  const root = scratch();
  const [checkout, tree] = [join(root, 'checkout'), join(root, 'trees/tree')];
  write(checkout, Object.fromEntries(FILES.map((path) => [path, path])));
  write(root, { 'outside/secret': 'secret' });
  mkdirSync(tree, { recursive: true });
  const copy = (patterns: string[], more: Partial<CopyInOptions> = {}) =>
    copyIn({ checkout, tree, prefix: '', patterns, ignored: IGNORED, signal: new AbortController().signal, ...more });
  return { root, checkout, tree, copy };
}

test.each([
  [['.env'], ['.env', 'app/.env']],
  [['/.env'], ['.env']],
  [['.env', '!app/.env'], ['.env']],
  [['build/'], ['build']],
  [['app/'], ['app/.env', 'app/build']],
  [['*.pem'], ['keys/a/b.pem']],
  [['node_modules/*', '!node_modules/.cache'], ['node_modules/p']],
  [['**/node_modules/*/.env'], ['node_modules/p/.env']],
  [['tracked', '../outside', '../outside/secret', '/../outside/*', '/', ' '], []],
])('%j copies %j', async (patterns, expected) => {
  const { tree, copy } = world();
  expect(await copy(patterns)).toEqual(expected);
  expect(Object.keys(contents(tree)).sort()).toEqual(
    FILES.filter((file) => expected.some((path) => `${file}/`.startsWith(`${path}/`))).sort(),
  );
});

test('patterns are relative to a sub-folder project, even an ignored one', async () => {
  const { copy } = world();
  expect(await copy(['/.env'], { prefix: 'app' })).toEqual(['app/.env']);
  expect(await copy(['/b.pem'], { prefix: 'keys/a' })).toEqual(['keys/a/b.pem']);
});

test.each([
  ['.env', 'node_modules', false],
  ['.env', 'keys/deep', true],
  ['/.env', 'keys', false],
  ['config/*.json', 'build', false],
  ['c*/(a)/*.json', 'config/(a)', true],
  ['config/*.json', 'config/deep', false],
  ['!keys/a', 'keys', false],
])('%s searches %s: %s', (pattern, folder, expected) => {
  expect(reach([pattern])(folder)).toBe(expected);
});

test('copies are real, keep modes, times and odd names, and leave out .git, virtual environments and pipes', async () => {
  const { checkout, tree, copy } = world();
  write(checkout, { 'build/.git/HEAD': '', 'build/py/pyvenv.cfg': '', 'build/py/bin/python': '', 'build/:odd\nname': 'odd' });
  writeFileSync(Buffer.from(`${checkout}/build/\xff`, 'latin1'), 'bytes');
  execFileSync('mkfifo', [join(checkout, 'build/pipe')]);
  for (const path of ['build/out.js', 'build']) {
    chmodSync(join(checkout, path), 0o750);
    utimesSync(join(checkout, path), 1000, 1000);
  }
  await copy(['build']);
  expect(readdirSync(join(tree, 'build'), 'latin1').sort()).toEqual([':odd\nname', 'out.js', '\xff']);
  expect(statSync(join(tree, 'build/out.js'))).toMatchObject({ mode: 0o100750, mtimeMs: 1e6, nlink: 1 });
  expect(statSync(join(tree, 'build'))).toMatchObject({ mode: 0o40750, mtimeMs: 1e6 });
});

test('links into the checkout lead into the tree, and no link is followed', async () => {
  const { root, checkout, tree, copy } = world();
  write(tree, { 'app/index.js': '' });
  symlinkSync(checkout, join(root, 'alias'));
  const inward = { relative: '../app', absolute: join(checkout, 'app'), around: '../../checkout/app', aliased: join(root, 'alias/app') };
  for (const [name, target] of Object.entries({ ...inward, out: '../../outside' }))
    symlinkSync(target, join(checkout, 'node_modules', name));
  expect(await copy(['node_modules/out/secret'], { ignored: ['node_modules', 'node_modules/out/secret', '../outside'] })).toEqual([]);
  await copy(['node_modules']);
  for (const name of Object.keys(inward)) expect(realpathSync(join(tree, 'node_modules', name))).toBe(join(tree, 'app'));
  expect(readlinkSync(join(tree, 'node_modules/out'))).toBe(join(root, 'outside'));
});

test('a second run fills gaps, overwrites nothing and writes through no link', async () => {
  const { root, tree, copy } = world();
  write(tree, { '.env': 'edited', 'keys/note': 'edited' });
  for (const name of ['app', 'build']) symlinkSync(join(root, 'outside'), join(tree, name));
  await copy(['.env', 'keys', 'build']);
  expect(['.env', 'keys/note', 'keys/a/b.pem'].map((path) => read(tree, path))).toEqual(['edited', 'edited', 'keys/a/b.pem']);
  expect(readdirSync(join(root, 'outside'))).toEqual(['secret']);
});

test('it can be stopped', async () => {
  const { tree, copy } = world();
  await expect(copy(['*'], { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: 'AbortError' });
  expect(contents(tree)).toEqual({});
});
