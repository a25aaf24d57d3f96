import { build, type BuildOptions, type Metafile } from 'esbuild';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { version } from '../../package.json';
import { piBundle } from './bundle-pi';
import { webviewBundle } from './bundle-webview';

export const ROOT = resolve(__dirname, '../..');
export const DIST = process.env.OFFSHOOT_DIST ?? join(ROOT, 'dist');

const NODE: BuildOptions = {
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  mainFields: ['module', 'main'],
  define: { BUNDLE_DIR: '__dirname' },
};

const BUNDLES: Record<string, BuildOptions> = {
  backend: { ...NODE, entryPoints: { backend: 'server/rpc/main.ts' } },
  workers: {
    ...NODE,
    entryPoints: { 'disk-worker': 'server/snapshots/disk/worker.ts', 'watch-worker': 'server/snapshots/watch/worker.ts' },
  },
  cli: { ...NODE, entryPoints: { cli: 'server/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } },
  http: { ...NODE, entryPoints: { http: 'server/http/main.ts' } },
  extension: { ...NODE, entryPoints: { extension: 'extension/main.ts' }, external: ['vscode'] },
  pi: { ...NODE, ...piBundle, define: { ...NODE.define, ...piBundle.define } },
  webview: webviewBundle,
};

/** By rename, so that a process that is starting never reads half a file. */
async function replace(path: string, content: Uint8Array | string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}.tmp`;
  await writeFile(temporary, content, { mode: path.endsWith('cli.js') ? 0o755 : 0o644 });
  await rename(temporary, path);
}

/** Builds the named bundles, or all of them, and stamps the build. */
export async function bundle(names: string[] = []): Promise<Metafile[]> {
  const debug = Boolean(process.env.OFFSHOOT_DEBUG);
  const metafiles = await Promise.all(
    (names.length > 0 ? names : Object.keys(BUNDLES)).map(async (name) => {
      const options = BUNDLES[name];
      if (!options) throw new Error(`There is no bundle "${name}". Choose from: ${Object.keys(BUNDLES).join(', ')}.`);
      const { outputFiles, metafile } = await build({
        absWorkingDir: ROOT,
        outdir: DIST,
        bundle: true,
        minify: !debug,
        sourcemap: debug,
        legalComments: 'none',
        logLevel: 'error',
        ...options,
        write: false,
        metafile: true,
      });
      await Promise.all(outputFiles.map((file) => replace(file.path, file.contents)));
      return metafile;
    }),
  );
  await replace(join(DIST, 'build.json'), JSON.stringify({ version, builtAt: Date.now() }));
  return metafiles;
}
