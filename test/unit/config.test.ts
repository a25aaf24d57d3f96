import fc from 'fast-check';
import { chmodSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { editSettings } from '../../server/projects/config-edit';
import { parseSettings } from '../../server/projects/config-text';
import { Projects } from '../../server/projects/projects';
import schema from '../../server/protocol/config.schema.json';
import { Home } from '../../server/system/home';
import { git, read, repository, scratch, write } from '../support/folders';

const SHARED = '.offshoot/config.json';
const LOCAL = '.offshoot/config.local.json';
const setup = (...commands: string[]) => JSON.stringify({ threads: { setup: commands } });

function world(files: Record<string, string | Buffer> = {}, user?: object) {
  const root = scratch();
  const home = new Home(join(root, 'home'));
  const project = join(root, 'project');
  mkdirSync(project);
  write(project, files);
  if (user) write(home.path, { 'config.json': JSON.stringify(user) });
  const changes: string[] = [];
  const projects = new Projects(home, (changed) => changes.push(changed));
  return { root, home, project, projects, changes, config: () => projects.resolve(project).config };
}

describe('layers', () => {
  test('the strongest layer wins key by key, and each value names its file', async () => {
    const { project, projects, config, home } = world(
      {
        [LOCAL]: '{"threads": {"setup": ["local"]}, "agents": {"pi": {"model": "big"}}}',
        [SHARED]: '{"threads": {"setup": ["shared"], "copy": [".env"]}, "prompts": {"terse": "Be brief."}}',
        '.worktreeinclude': '\uFEFF# secrets\r\n*.pem\r\n\r\n',
      },
      { threads: { copy: ['mine'], spares: 0 }, agents: { default: 'shell', pi: { baseUrl: 'http://localhost:1/v1', model: 'small' } } },
    );
    await projects.trust(project, {});
    expect(config()).toMatchObject({
      threads: { setup: ['local'], copy: ['.env', '*.pem'], spares: 0, tree: 'on' },
      defaultAgent: 'shell',
      agents: { pi: { baseUrl: 'http://localhost:1/v1', model: 'big' } },
      prompts: { terse: { text: 'Be brief.', mode: 'append' } },
    });
    const layers = Object.fromEntries(projects.settings(project).values.map(({ key, layer }) => [key, layer]));
    expect(layers).toMatchObject({
      'threads.setup': 'local',
      'threads.copy': 'shared',
      'threads.spares': 'user',
      'threads.tree': 'default',
    });
    expect(projects.resolve(project).sources).toEqual([
      home.config,
      ...[SHARED, LOCAL, '.worktreeinclude'].map((path) => join(project, path)),
    ]);
  });

  test('the schema states the defaults that apply', () => {
    const { project, projects } = world();
    for (const { key, value } of projects.settings(project).values) {
      const entry = key.split('.').reduce((node: any, step) => node.properties[step], schema);
      expect(entry.default ?? [], key).toEqual(value);
    }
  });

  test('threads.projects names a project by ~ or through a link', () => {
    const { root, project, projects, config } = world({}, { threads: { projects: { '~/alias/': 'off' } } });
    vi.stubEnv('HOME', root);
    symlinkSync(project, join(root, 'alias'));
    expect([config().threads.tree, projects.resolve(root).config.threads.tree]).toEqual(['off', 'on']);
    vi.unstubAllEnvs();
  });

  test('an edit of the same size shows at once, and only a change of values changes the hash', () => {
    const { home, project, projects } = world();
    const texts = ['{"prompts":{"a":"1","b":"2"}}', '{"prompts":{"a":"1","b":"3"}}', '// note\n{"prompts":{"b":"3","a":"1",},}'];
    const hashes = texts.map((text) => {
      write(home.path, { 'config.json': text });
      return projects.resolve(project).hash;
    });
    expect([hashes[0] === hashes[1], hashes[1] === hashes[2]]).toEqual([false, true]);
  });

  test("in the folder that holds the home, the user's file is not a project's file", async () => {
    const project = scratch();
    const projects = new Projects(new Home(join(project, '.offshoot')), () => undefined);
    write(project, { [SHARED]: '{"threads": {"projects": {"/x": "off"}}}' });
    expect(projects.settings(project)).toMatchObject({ problems: [], trust: { files: [] } });
  });
});

describe('invalid files', () => {
  test.each([
    ['{\n "threads": {\n  "tree": true\n }\n}', 3, 'threads.tree', 'must be "on" or "off"'],
    ['\uFEFF{\r\n "threads": {\r\n  "setpu": []\r\n }\r\n}', 3, 'threads.setpu', 'Known here: tree'],
    ['{"threads": {"setup": [\n"a",\n 7]}}', 3, 'threads.setup.1', 'must be text'],
    ['{"threads": {"setup": "npm ci"}}', 1, 'threads.setup', 'must be a list'],
    ['{"threads": {"setup": ["a"],\n"setup": ["b"]}}', 2, 'threads.setup', 'set twice'],
    ['{"threads": {\n"tree": on}}', 2, 'threads.tree', 'not valid JSON'],
    ['{"threads": {\n"projects": {"/a": "off"}}}', 2, 'threads.projects', 'your own config.json'],
    ['{"agents": {\n"a.b": {}}}', 2, 'agents.a.b', 'letters, digits'],
    ['{"agents": {"pi": {"baseUrl": "localhost:1"}}}', 1, 'agents.pi.baseUrl', 'http or https'],
    ['{"prompts": {"a/b": {"mode": "replace"}}}', 1, 'prompts.a/b', 'needs the key "text"'],
    ['{"limits": {"copyFiles": 0}}', 1, 'limits.copyFiles', '>= 1'],
    ['{"__proto__": {"threads": {}}}', 1, '__proto__', 'not a setting'],
    ['[]', 1, undefined, 'must be an object'],
  ])('%j names its file, line and key, and is neither approved nor overwritten', async (text, line, key, cause) => {
    const { project, projects } = world({ [SHARED]: text });
    const file = join(project, SHARED);
    const [problem] = projects.settings(project).problems;
    expect(problem).toEqual({
      code: 'INVALID_CONFIG',
      file,
      line,
      key,
      message: expect.stringContaining(`${file}, line ${line}: ${key ?? ''}`),
    });
    expect(problem!.message).toContain(cause);
    await expect(projects.trust(project, {})).rejects.toMatchObject({ code: 'INVALID_CONFIG' });
    await expect(projects.save(project, 'shared', { 'threads.spares': 0 })).rejects.toMatchObject({ code: 'INVALID_CONFIG' });
    expect(read(project, SHARED)).toBe(text);
  });

  test.each([
    ['nested without end', { [SHARED]: '['.repeat(100_000) }, 'nested too deeply'],
    ['not UTF-8', { [SHARED]: Buffer.from('\uFEFF{}', 'utf16le') }, 'Save it as UTF-8'],
    ['a folder', { [`${SHARED}/x`]: '' }, 'not a regular file'],
    ['past the limit', { [SHARED]: ' '.repeat(10 * 2 ** 20 + 1) }, 'limits.inputBytes'],
  ])('a file that is %s is a problem, and cannot be approved', async (_, files, cause) => {
    const { project, projects } = world(files);
    expect(projects.settings(project).problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
    await expect(projects.trust(project, {})).rejects.toThrow(cause);
  });

  test("the user's invalid file stops work, but not the settings page", () => {
    const { project, projects, config } = world({}, { threads: { spares: 'many' } });
    expect(config).toThrow('threads.spares must be a whole number');
    expect(projects.settings(project).problems).toHaveLength(1);
  });
});

describe('trust', () => {
  test.each([SHARED, LOCAL])('%s counts only in its approved version', async (path) => {
    const { home, project, projects, config, changes } = world({ [path]: setup('one') });
    const state = () => [projects.trustOf(project).files[0]?.state, config().threads.setup];
    expect(state()).toEqual(['new', []]);
    const { token } = await projects.trust(project, {});
    write(project, { [path]: setup('two') });
    expect(state()).toEqual(['changed', ['one']]);
    await expect(projects.trust(project, { expect: token })).rejects.toMatchObject({ code: 'STALE' });
    write(project, { [path]: '{ broken' });
    expect(new Projects(home, () => undefined).resolve(project).config.threads.setup).toEqual(['one']);
    rmSync(join(project, path));
    expect(state()).toEqual(['removed', ['one']]);
    await projects.revoke(project);
    expect(state()).toEqual([undefined, []]);
    expect(changes).toEqual([project, project]);
  });

  test('approving one file leaves the others waiting', async () => {
    const { project, projects, config } = world({ [SHARED]: setup('one'), '.worktreeinclude': '.env' });
    await projects.trust(project, { file: '.worktreeinclude' });
    expect(config().threads).toMatchObject({ setup: [], copy: ['.env'] });
    await expect(projects.trust(project, { file: '../x' })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  test('everything that a file sets is declared, with nothing hidden by control characters', () => {
    const settings = {
      threads: { tree: 'off', sandbox: 'off', setup: ['one\r\u001b[2K\ntwo'] },
      verify: { commands: [] },
      agents: { default: 'x', x: { command: 'sh', args: ['-c', 'y'], env: { A: 'b' }, writable: ['/'] } },
    };
    const { project, projects } = world({ [SHARED]: JSON.stringify(settings) });
    expect(projects.trustOf(project).files[0]!.declares).toEqual([
      expect.stringContaining('Turns trees OFF'),
      expect.stringContaining('Turns the sandbox OFF'),
      'Runs in each new tree: one\\u{d}\\u{1b}[2K\\ntwo',
      'Sets verify.commands: []',
      'Sets agents.default: "x"',
      'Runs as an agent: sh (agents.x.command)',
      'Sets agents.x.args: ["-c","y"]',
      'Sets agents.x.env: {"A":"b"}',
      'Lets an agent write outside its tree: / (agents.x.writable)',
    ]);
  });

  test('a damaged record can be replaced, and a newer one is left alone', async () => {
    const { home, project, projects, config } = world({ [SHARED]: setup('one') });
    write(home.project(project), { 'approved.json': '{"format":1,"tru' });
    expect(config).toThrow('is damaged');
    await projects.trust(project, {});
    expect(config().threads.setup).toEqual(['one']);
    write(home.project(project), { 'approved.json': '{"format":2}' });
    await expect(projects.revoke(project)).rejects.toMatchObject({ code: 'NEWER_FORMAT' });
    expect(read(home.project(project), 'approved.json')).toBe('{"format":2}');
  });
});

describe('saving', () => {
  test('keeps comments, BOM, line endings, indentation and mode', async () => {
    const lines = (...body: string[]) => ['\uFEFF// ours', '{', '\t"threads": {', ...body, '\t},', '}', ''].join('\r\n');
    const { project, projects } = world({
      [SHARED]: lines('\t\t"spares": 2, // two', '\t\t"scope": "folder",', '\t\t"tree": "on", // keep'),
    });
    chmodSync(join(project, SHARED), 0o664);
    await projects.trust(project, {});
    const { trust } = await projects.save(project, 'shared', { 'threads.spares': 3, 'threads.scope': null });
    expect(read(project, SHARED)).toBe(lines('\t\t"spares": 3, // two', '\t\t"tree": "on", // keep'));
    expect(statSync(join(project, SHARED)).mode & 0o777).toBe(0o664);
    expect(trust.files).toMatchObject([{ state: 'approved' }]);
  });

  test('any edits of a file with comments anywhere give the right values and lose no comment', () => {
    const tokens = '{ "threads" : { "setup" : [ "a" , "b" ] , "spares" : 2 } , "verify" : { } }'.split(' ');
    const gaps = fc.array(fc.constantFrom('', ' ', '\n  ', ' // c#\n', '/* c# */', '/* c#\n*/'), { minLength: 22, maxLength: 22 });
    const list = fc.constantFrom(null, ['x'], []);
    const edits = fc.record(
      { 'threads.setup': list, 'threads.copy': list, 'threads.spares': fc.constantFrom(null, 0), 'verify.commands': list },
      { requiredKeys: [] },
    );
    const check = (between: string[], values: Record<string, unknown>) => {
      const text = between.map((gap, at) => gap.replace('#', `${at}.`) + (tokens[at] ?? '')).join('');
      const expected: any = { threads: { setup: ['a', 'b'], spares: 2 }, verify: {} };
      for (const [key, value] of Object.entries(values)) expected[key.split('.')[0]!][key.split('.')[1]!] = value ?? undefined;
      const edited = editSettings(text, values);
      expect(parseSettings(edited, 'file', 'project')).toEqual(expected);
      expect(edited.match(/c\d+\./g)?.sort()).toEqual(text.match(/c\d+\./g)?.sort());
    };
    fc.assert(fc.property(gaps, edits, check), { seed: 1, numRuns: 500 });
  });

  test('takes effect in a project that was never trusted, trusts nothing else, and stays out of git', async () => {
    const { project, projects, config } = world();
    repository(project, { [SHARED]: '{"verify": {"commands": ["theirs"]}}' });
    const { trust } = await projects.save(project, 'local', { 'threads.setup': ['mine'] });
    expect(config()).toMatchObject({ threads: { setup: ['mine'] }, verify: { commands: [] } });
    expect(trust).toMatchObject({ trusted: false, files: [{ state: 'new' }, { state: 'approved' }] });
    expect(git(project, 'status', '--porcelain', '-uall')).toBe('');
  });

  test("neither approves nor replaces somebody else's change", async () => {
    const { project, projects, config } = world({ [SHARED]: setup('one') });
    await projects.trust(project, {});
    write(project, { [SHARED]: setup('theirs') });
    const { trust } = await projects.save(project, 'shared', { 'threads.copy': ['.env'] });
    expect(config().threads).toMatchObject({ setup: ['one'], copy: ['.env'] });
    expect(trust.files).toMatchObject([{ state: 'changed' }]);
    await expect(projects.save(project, 'shared', { 'threads.setup': ['one', 'two'] })).rejects.toMatchObject({ code: 'STALE' });
    expect(JSON.parse(read(project, SHARED)).threads).toEqual({ setup: ['theirs'], copy: ['.env'] });
  });

  test.each(['.offshoot', LOCAL, '.offshoot/.gitignore'])('never writes through a link at %s', async (path) => {
    const { root, project, projects } = world(path === '.offshoot' ? {} : { '.offshoot/other': '' });
    symlinkSync(join(root, 'outside'), join(project, path));
    await expect(projects.save(project, 'local', { 'threads.spares': 0 })).rejects.toMatchObject({ code: 'UNSAFE_PATH' });
    expect(existsSync(join(root, 'outside'))).toBe(false);
  });

  test.each([{ 'threads.tree': 'maybe' }, { nonsense: 1 }, { 'threads.spares.x': 1 }])('refuses %j and writes nothing', async (values) => {
    const { home, project, projects } = world({}, { threads: { spares: 1 } });
    await expect(projects.save(project, 'user', values)).rejects.toThrow('Nothing was saved');
    expect(read(home.path, 'config.json')).toBe('{"threads":{"spares":1}}');
  });

  test('saves at the same time all count, dots in a path included', async () => {
    const { home, project, projects } = world();
    await Promise.all(
      [{ 'threads.projects.~/a.b': 'off' }, { 'agents.pi.model': 'm' }].map((values) => projects.save(project, 'user', values)),
    );
    expect(JSON.parse(read(home.path, 'config.json'))).toEqual({
      threads: { projects: { '~/a.b': 'off' } },
      agents: { pi: { model: 'm' } },
    });
  });
});

test('setup and copy settings are proposed until the user has chosen', async () => {
  const names = ['pnpm-lock.yaml', 'package-lock.json', 'uv.lock', '.env', '.env.example', 'apps/[web]/.env.local', 'node_modules/x/.env'];
  const { project, projects } = world(Object.fromEntries(names.map((name) => [name, ''])));
  expect(projects.settings(project).proposal).toEqual({
    setup: ['pnpm install --frozen-lockfile', 'uv sync --frozen'],
    copy: ['.env', 'apps/\\[web]/.env.local'],
    because: ['pnpm-lock.yaml', 'uv.lock', '.env', 'apps/[web]/.env.local'],
  });
  expect((await projects.save(project, 'local', { 'threads.setup': [] })).proposal).toBeNull();
});
