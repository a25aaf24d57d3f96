import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import type { Isolation } from '../../protocol/agents';
import { bundlePath } from '../../system/bundle';
import type { Launch } from '../../system/processes';
import type { Confinement } from '../agent';
import { expandHome } from '../paths';
import { existing, readOnly, writable } from './mounts';
import { guardCheckout } from './repository';

/** What one process may write besides the tree. */
export interface Allowance {
  stateDir?: string;
  writable?: string[];
  /** Not even the tree. */
  readOnly?: boolean;
}

type Probe = { bwrap: string } | { obstacle: string };

/** Root keeps its powers in a sandbox, so take away those that undo mounts or reach round them. */
const ROOT_LIMITS =
  process.getuid?.() === 0 ? ['CAP_SYS_ADMIN', 'CAP_SYS_PTRACE', 'CAP_DAC_READ_SEARCH'].flatMap((cap) => ['--cap-drop', cap]) : [];
const BASE = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', ...ROOT_LIMITS];

async function probe(): Promise<Probe> {
  if (process.platform !== 'linux') return { obstacle: 'The sandbox needs Linux' };
  const bwrap = await which('bwrap', { nothrow: true });
  if (!bwrap)
    return { obstacle: 'Bubblewrap is not installed. Install the "bubblewrap" package and run "offshoot stop" to get the sandbox' };
  try {
    await promisify(execFile)(bwrap, [...BASE, '/bin/sh', '-c', ':'], { timeout: 5000 });
    return { bwrap };
  } catch (error) {
    return { obstacle: `Bubblewrap cannot run here (${(error as { stderr?: string }).stderr?.trim() || 'it gave no reason'})` };
  }
}

/** Later mounts lie over earlier ones. */
function confine(confinement: Confinement, allowance: Allowance): string[] {
  const { home, checkout, tree, git } = confinement;
  const hidden = existing([home, join(tmpdir(), `offshoot-${process.getuid?.()}`)]);
  return [
    ...BASE,
    ...guardCheckout(confinement),
    ...writable((allowance.writable ?? []).map((path) => resolve(checkout, expandHome(path)))),
    ...hidden.flatMap((path) => ['--tmpfs', path]),
    ...readOnly([bundlePath('.')]),
    ...writable(allowance.stateDir ? [allowance.stateDir] : []),
    ...(allowance.readOnly ? readOnly : writable)([tree]),
    ...readOnly(git ? [join(tree, '.git')] : []),
    ...hidden.flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Confines processes with bubblewrap, where it works. */
export class Sandbox {
  private probed?: Promise<Probe>;

  async isolation(wanted: boolean): Promise<Isolation> {
    if (!wanted) return { sandboxed: false, why: 'Trees or threads.sandbox are off.' };
    const found = await (this.probed ??= probe());
    if ('obstacle' in found) return { sandboxed: false, why: `${found.obstacle}.` };
    return {
      sandboxed: true,
      why: "Sandboxed by bubblewrap: the checkout and the repository's hooks, config, index and stash are read-only.",
    };
  }

  /** Gives `launch` back when there is no sandbox for it. */
  async wrap(launch: Launch, confinement: Confinement | undefined, allowance: Allowance = {}): Promise<Launch> {
    if (!confinement) return launch;
    const found = await (this.probed ??= probe());
    if ('obstacle' in found) return launch;
    return {
      ...launch,
      command: found.bwrap,
      args: [...confine(confinement, allowance), '--chdir', launch.cwd, '--', launch.command, ...launch.args],
    };
  }
}
