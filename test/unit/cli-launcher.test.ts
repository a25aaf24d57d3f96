import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launcherScript } from '../../extension/cli/launcher';
import { scratch, write } from '../support/folders';

test('the launcher keeps odd paths and arguments whole, and needs nothing on the PATH', () => {
  const root = scratch();
  const cli = `it's $HOME "here"/cli.js`;
  write(root, { [cli]: 'console.log(JSON.stringify(process.argv.slice(2)))' });
  writeFileSync(join(root, 'offshoot'), launcherScript(process.execPath, join(root, cli)), { mode: 0o755 });
  const args = ['two words', '$(true)', ''];
  expect(JSON.parse(execFileSync(join(root, 'offshoot'), args, { env: { PATH: '' }, encoding: 'utf8' }))).toEqual(args);
});

test('on Windows a percent sign in a path is not read as a variable', () => {
  expect(launcherScript('C:\\100%\\Code.exe', 'C:\\cli.js', 'win32')).toContain('"C:\\100%%\\Code.exe" "C:\\cli.js" %*\r\n');
});
