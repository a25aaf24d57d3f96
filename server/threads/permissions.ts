import type { Step } from '../snapshots/apply/plan';
import { LINK } from '../snapshots/listing';
import type { Permissions } from './log';

/** The modes that an apply takes away with their files, so that undoing it can give them back. */
export function permissionsLostIn(steps: Step[]): Permissions {
  return steps.flatMap(({ path, to, stats }): Permissions => (stats && (!to || to.mode === LINK) ? [[path, stats.mode & 0o7777]] : []));
}

export function permissionsFrom(permissions: Permissions = []): (path: string) => number | undefined {
  const byPath = new Map(permissions);
  return (path) => byPath.get(path);
}
