import { describe, expect, test } from 'vitest';
import { rowsBetween, rowsOfHunks } from '../../webview-ui/text/diff-rows';
import { duration, printable, size, whyAtLeast } from '../../webview-ui/text/format';
import { markdownBlocks } from '../../webview-ui/text/markdown';
import { fileReference, treePath } from '../../webview-ui/text/paths';

const html = (text: string) =>
  markdownBlocks(text)
    .map((block) => block.html())
    .join('');

describe('Markdown from an agent', () => {
  test.each([
    '<script>alert(1)</script>',
    '<img src=x onerror=alert(1)>',
    '[run](command:workbench.action.terminal.new)',
    '[run](javascript:alert(1))',
    '[open](vscode://offshoot.offshoot/x)',
    '![x](data:image/png;base64,AAAA)',
  ])('%s stays text', (text) => {
    expect(html(text).replace(/<\/?p>/g, '')).not.toContain('<');
  });

  test('an image becomes a link, and loads nothing', () => {
    expect(html('![chart](https://example.invalid/a.png)')).toMatch(
      /^<p><a href="https:\/\/example.invalid\/a.png"[^>]*>Image: chart<\/a><\/p>/,
    );
  });

  test('a code block is highlighted, and its language cannot add markup', () => {
    expect(html('```ts\nconst a = "<b>";\n```')).toContain('<span class="hljs-string">&quot;&lt;b&gt;&quot;</span>');
    expect(html('```"><b>\nx\n```')).not.toContain('<b>');
  });

  test.each([
    ['`src/a.ts:12`', 'src/a.ts:12'],
    ['`main.py`', 'main.py'],
    ['[here](a.ts:3)', 'a.ts:3'],
    ['[here](<docs/my notes.md>)', 'docs/my notes.md'],
    ['[here](file:///C:/tree/a.ts)', 'C:/tree/a.ts'],
    ['`console.log`', undefined],
    ['README.md', undefined],
  ])('%s opens %s', (text, file) => {
    expect(/<a href="#" data-file="([^"]*)"/.exec(html(text))?.[1]).toBe(file);
    expect(html(text)).not.toContain('href="http');
  });

  test('more text changes only the last block', () => {
    const signatures = (text: string) => markdownBlocks(text).map((block) => block.signature);
    const before = signatures('# Title\r\n\r\n- a\n- b\n\n```js\nlet a');
    const after = signatures('# Title\r\n\r\n- a\n- b\n\n```js\nlet a = 1;');
    expect(after.map((signature, at) => signature === before[at])).toEqual([true, true, false]);
  });
});

test('control characters and reordering marks are made visible, and line ends are kept', () => {
  expect(printable('\x1b[31mrm\r-rf\u202e\tx\r\n')).toBe('␛[31mrm␍-rf[U+202E]\tx\r\n');
});

test.each([
  ['a.ts', 'app/a.ts'],
  ['/home/trees/0000aaaa/site/app/a.ts', 'app/a.ts'],
  ['/home/trees/1111bbbb/site/b.ts', 'b.ts'],
  ['/code/site/c.ts', 'c.ts'],
  ['/code/site-2/c.ts', '/code/site-2/c.ts'],
])('the path %s is %s in the tree', (path, expected) => {
  const root = '/home/trees/0000aaaa/site';
  expect(treePath({ thread: '0000aaaa', root, cwd: `${root}/app`, checkout: '/code/site' }, path)).toBe(expected);
});

test.each(['a.ts:12', 'a.ts:12:4', 'a.ts#L12', 'a.ts#L12-L20'])('%s is line 12 of a.ts', (text) => {
  expect(fileReference(text)).toEqual({ path: 'a.ts', line: 12 });
});

test('two texts and their hunks give the same rows', () => {
  const rows = [
    { kind: 'same', text: 'a', line: 1 },
    { kind: 'removed', text: '-- b', line: 2 },
    { kind: 'added', text: 'c', line: 2 },
  ];
  expect(rowsBetween('a\n-- b\n', 'a\nc')).toEqual(rows);
  expect(rowsOfHunks('@@ -1,2 +1,2 @@\n a\n--- b\n+c\n\\ No newline at end of file\n')).toEqual(rows);
});

test('a count that was cut short says so, and why', () => {
  const cut = { bytes: 2048, atLeast: true, cutShort: 2, why: 'it took over 10 s' };
  expect([size(cut), whyAtLeast(cut)]).toEqual(['at least 2 KiB', '2 counts cut short: it took over 10 s']);
});

test('a duration rounds into the next unit', () => {
  expect([420, 990, 9960, 59_600, 125_000].map(duration)).toEqual(['420 ms', '1.0 s', '10 s', '1 min 0 s', '2 min 5 s']);
});
