import type { Metafile } from 'esbuild';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './bundle';

function packageFolders(metafiles: Metafile[]): string[] {
  const inputs = metafiles.flatMap(({ outputs }) => Object.values(outputs).flatMap((output) => Object.entries(output.inputs)));
  const shipped = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
  return [...new Set(shipped.flatMap((path) => /^node_modules\/(?:.*\/node_modules\/)?(?:@[^/]+\/)?[^/]+/.exec(path) ?? []))];
}

function noticeOf(folder: string): string {
  const text = (name: string): string => readFileSync(join(ROOT, folder, name), 'utf8').trim();
  const { name, version, license = 'see below' } = JSON.parse(text('package.json')) as { name: string; version: string; license?: string };
  const files = readdirSync(join(ROOT, folder), { withFileTypes: true }).filter(
    (file) => file.isFile() && /^(licen[sc]e|notice|copying)/i.test(file.name),
  );
  return [`${name} ${version} (${license})`, ...files.map((file) => text(file.name))].join('\n\n');
}

/** The licence of every package that has code in a bundle. */
export function thirdPartyNotices(metafiles: Metafile[]): string {
  const notices = [...new Set(packageFolders(metafiles).map(noticeOf))].sort();
  return `${['Offshoot bundles the following software.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
