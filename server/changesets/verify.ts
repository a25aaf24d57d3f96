import type { CommandResult, VerifyReport } from '../protocol/changesets';
import type { Client } from '../protocol/connection';
import { OffshootError } from '../protocol/errors';
import { nameSome } from '../system/paths';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';
import { workplaceOf } from '../threads/workplace';
import { landable, stagedIn } from './changeset';
import { runCommands } from './commands';
import { manifestsAmong } from './manifests';

function headline(status: VerifyReport['status'], checks: CommandResult[], declared: number): string {
  if (status === 'none') return 'No checks are declared. Add them as verify.commands in a trusted project config.';
  if (status === 'running') return `Running check ${checks.length} of ${declared}.`;
  if (status === 'passed') return declared === 1 ? 'The check passed.' : `All ${declared} checks passed.`;
  if (checks.some(({ outcome }) => outcome === 'stopped')) return 'The checks were stopped.';
  const failed = checks.filter(({ outcome }) => outcome !== 'passed').map(({ command }) => command);
  return `${failed.length} of ${declared} ${declared === 1 ? 'check' : 'checks'} failed: ${nameSome(failed)}`;
}

/** Runs the project's checks in the tree. `signal` stops them, as Stop does. */
export function verify(thread: Thread, client: Client, signal: AbortSignal): Promise<VerifyReport> {
  if (thread.activity('verify') ?? thread.activity('setup')) {
    throw new OffshootError('RUN_ACTIVE', `Checks or setup are already running in "${thread.facts.title}". Wait for them, or stop them.`);
  }
  return thread.during('verify', async (stop) => {
    const { snapshot, manifests, commands } = await withThread(thread, async (open) => {
      open.assertIntact();
      const now = await open.capture();
      const changes = thread.place ? landable(await stagedIn(open, now)) : [];
      return { snapshot: now.id, manifests: manifestsAmong(changes, open), commands: open.config.verify.commands };
    });
    const report = (status: VerifyReport['status'], checks: CommandResult[], stale = false): VerifyReport => {
      const warning =
        manifests.length > 0
          ? `\nThe changeset touches a dependency manifest (${nameSome(manifests)}), so what is installed may not match it.`
          : '';
      return { status, summary: headline(status, checks, commands.length) + warning, snapshot, stale, manifests, checks };
    };
    if (commands.length === 0) return report('none', []);

    const onProgress = (checks: CommandResult[]): void =>
      thread.emit({ type: 'verify', verify: (thread.live.verify = report('running', checks)) });
    try {
      const checks = await runCommands(thread, workplaceOf(thread, client), commands, {
        signal: AbortSignal.any([signal, stop]),
        all: true,
        onProgress,
      });
      const after = await withThread(thread, (open) => open.capture());
      const result = report(checks.every(({ outcome }) => outcome === 'passed') ? 'passed' : 'failed', checks, after.id !== snapshot);
      thread.record({ set: { verify: result } });
      return result;
    } finally {
      thread.live.verify = undefined;
      thread.emit({ type: 'verify', verify: thread.facts.verify ?? report('failed', []) });
    }
  });
}

/** For an agent. */
export function reportAsText({ summary, checks }: VerifyReport): string {
  const failures = checks.filter(({ outcome }) => outcome !== 'passed');
  return [
    summary,
    ...failures.map(
      ({ command, outcome, exitCode, output }) => `$ ${command}\n${output.slice(-8000)}\n(${outcome}, exit status ${exitCode})`,
    ),
  ].join('\n\n');
}
