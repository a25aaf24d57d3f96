import { createVSIX } from '@vscode/vsce';
import { cp, mkdtemp, rename, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json';
import { bundle, DIST, ROOT } from './bundle';
import { thirdPartyNotices } from './notices';

export const VSIX = join(process.env.OFFSHOOT_DIST ?? ROOT, `offshoot-${manifest.version}.vsix`);
const MOST_BYTES = 5_000_000;

/** Builds everything that is handed out, as a .vsix or through npm. */
export async function buildRelease(): Promise<void> {
  await writeFile(join(DIST, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(await bundle()));
}

/** Packs the build as it stands. It goes through a staging folder, since the build may lie outside the clone. */
export async function packBuild(): Promise<string> {
  const stage = await mkdtemp(join(tmpdir(), 'offshoot-vsix-'));
  try {
    const copied = ['media', 'docs', 'CHANGELOG.md', 'LICENSE', 'server/protocol/config.schema.json'];
    await Promise.all(copied.map((name) => cp(join(ROOT, name), join(stage, name), { recursive: true })));
    // The marketplace shows no relative link or picture, and its readers have no clone.
    await rename(join(stage, 'media/marketplace.md'), join(stage, 'README.md'));
    await rm(join(stage, 'media/screenshots'), { recursive: true, force: true });
    await cp(DIST, join(stage, 'dist'), { recursive: true, filter: (path) => !/\.(map|vsix|tmp)$/.test(path) });
    const shipped = { ...manifest, scripts: undefined, devDependencies: undefined, files: ['dist', 'README.md', ...copied] };
    await writeFile(join(stage, 'package.json'), JSON.stringify(shipped, null, 2));
    await createVSIX({ cwd: stage, packagePath: VSIX, dependencies: false, allowMissingRepository: true });
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
  const { size } = await stat(VSIX);
  if (size > MOST_BYTES) throw new Error(`${VSIX} has ${size} bytes, which is over the limit of ${MOST_BYTES}.`);
  return VSIX;
}

/** Builds and packs the extension, and gives the path of the .vsix. */
export async function packageExtension(): Promise<string> {
  await buildRelease();
  return packBuild();
}
