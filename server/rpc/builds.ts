import { constants, copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readBuild } from '../protocol/socket';
import { isNewer, type Build } from '../protocol/wire';
import { statIfPresent } from '../system/files';
import type { Home } from '../system/home';

const BACKEND_FILES = /^(build\.json|(backend|pi|.+-worker)\.js(\.map)?)$/;
const KEPT_NAME = /^(?<version>.+)_(?<builtAt>\d+)$/;
const ABANDONED_MS = 3_600_000;

/**
 * The home's own copy of the build in `source`, so that the backend's workers and agents outlive an update of the extension.
 * Hard links would not do: an installer may write over a file in place.
 */
export function keepBuild(home: Home, source: string): string {
  const { version, builtAt } = readBuild(source);
  const builds = join(home.path, 'builds');
  const kept = join(builds, `${version}_${builtAt}`);
  if (existsSync(kept)) return kept;

  mkdirSync(builds, { recursive: true });
  const partial = mkdtempSync(join(builds, 'partial-'));
  try {
    for (const name of readdirSync(source).filter((each) => BACKEND_FILES.test(each))) {
      copyFileSync(join(source, name), join(partial, name), constants.COPYFILE_FICLONE);
    }
    // Otherwise a package.json above the home would decide how Node reads the bundles.
    writeFileSync(join(partial, 'package.json'), '{"type":"commonjs"}');
    renameSync(partial, kept);
  } catch (error) {
    rmSync(partial, { recursive: true, force: true });
    if (!existsSync(kept)) throw error;
  }
  return kept;
}

/** Removes older builds, and copies that a crash cut short. A newer build may be about to take over, so it stays. */
export async function pruneBuilds(kept: string, build: Build): Promise<void> {
  const isSpent = (path: string): boolean => {
    const { version, builtAt } = KEPT_NAME.exec(basename(path))?.groups ?? {};
    return version
      ? isNewer(build, { version, builtAt: Number(builtAt) })
      : Date.now() - (statIfPresent(path)?.mtimeMs ?? 0) > ABANDONED_MS;
  };
  const paths = (await readdir(dirname(kept))).map((name) => join(dirname(kept), name));
  await Promise.all(paths.filter(isSpent).map((path) => rm(path, { recursive: true, force: true })));
}
