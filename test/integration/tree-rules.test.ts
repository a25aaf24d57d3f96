import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { git, read, write } from '../support/folders';
import { eventually } from '../support/project-steps';
import { project, sharedBackend, shell, type Driven } from '../support/threads';

const config = { threads: { sandbox: 'off' } };
const make = sharedBackend({ config });
const FILES = { 'a.txt': 'a\n', 'src/c.txt': 'c\n', 'far/d.txt': 'd\n' };

/** Each way in which a tree comes by what the user did after `setUp`. */
const ROUTES: Record<string, (setUp: string, later: string) => Promise<Driven>> = {
  'a new tree': (setUp, later) => make(FILES, { setUp: `${setUp}; ${later}` }).start(),
  'an update': async (setUp, later) => {
    const { path, start } = make(FILES, { setUp });
    const thread = await start();
    shell(path, later);
    await thread.update();
    return thread;
  },
  'an older spare': async (setUp, later) => {
    const { backend, path, start } = project(FILES, { config: { ...config, limits: { spareFreeBytes: 1 } } });
    shell(path, setUp);
    const first = await start();
    const trees = join(backend.home, 'trees');
    const isReady = (id: string) => id !== first.id && existsSync(join(trees, id, '.index'));
    const spare = await eventually(() => readdirSync(trees).find(isReady) ?? expect.unreachable());
    shell(path, later);
    const thread = await start();
    expect(thread.id).toBe(spare);
    return thread;
  },
};

describe.each(Object.entries(ROUTES))('through %s', (_, route) => {
  test('new files outside a sparse cone are left out, and only those', async () => {
    const upstream = 'git sparse-checkout disable; mkdir new; echo n | tee new/n far/n src/n src/gone; git add -A; git commit -qm upstream';
    const thread = await route('git sparse-checkout set --cone src', `${upstream}; git sparse-checkout set --cone src; rm src/gone`);
    expect([git(thread.tree, 'status', '--porcelain'), await thread.changes()]).toEqual(['D src/gone', []]);
    expect(git(thread.tree, 'ls-files', '-t', 'far', 'new')).toBe('S far/d.txt\nS far/n\nS new/n');
  });

  test('a .gitignore that is itself ignored holds in the tree', async () => {
    const rules = `printf '.gitignore\\n.env\\n' > .gitignore; mkdir secrets .venv; echo '*' | tee secrets/.gitignore .venv/.gitignore`;
    const thread = await route('true', `${rules}; echo key > secrets/key; touch .venv/pyvenv.cfg`);
    expect(await thread.losses()).toEqual([]);
    await thread.sh('echo x | tee .env secrets/new new.txt; git add -A');
    expect([git(thread.tree, 'status', '--porcelain'), await thread.changes()]).toEqual(['A  new.txt', ['added new.txt']]);
    expect(['secrets/key', '.venv/.gitignore'].filter((path) => existsSync(join(thread.tree, path)))).toEqual([]);
  });
});

test("an update leaves the tree's own version of an ignored .gitignore", async () => {
  const thread = await make(FILES, { setUp: 'echo .gitignore > .gitignore' }).start();
  write(thread.tree, { '.gitignore': '.gitignore\nmore\n' });
  await thread.update();
  expect(read(thread.tree, '.gitignore')).toBe('.gitignore\nmore\n');
});
