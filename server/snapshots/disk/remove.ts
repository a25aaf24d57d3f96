import { chmodSync, readdirSync, rmdirSync, rmSync, unlinkSync } from 'node:fs';
import { statIfPresent } from '../../system/files';

const SLASH = Buffer.from('/');

/** Unlike `rmSync`, it gets through read-only folders, such as Go's module cache. Links are removed, never followed. */
function removeFolder(folder: Buffer): void {
  chmodSync(folder, 0o700);
  for (const child of readdirSync(folder, { withFileTypes: true, encoding: 'buffer' as BufferEncoding })) {
    const path = Buffer.concat([folder, SLASH, Buffer.from(child.name)]);
    if (child.isDirectory()) removeFolder(path);
    else if (process.platform === 'win32') rmSync(path, { force: true });
    else unlinkSync(path);
  }
  rmdirSync(folder);
}

/** For each path, why it could not be removed, if it could not. */
export function removeFolders(paths: string[], _setting: object): (string | undefined)[] {
  return paths.map((path) => {
    try {
      if (statIfPresent(path)?.isDirectory()) removeFolder(Buffer.from(path));
      else rmSync(path, { force: true });
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  });
}
