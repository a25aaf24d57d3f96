import type { Workplace } from '../agents/agent';
import type { CommandResult } from '../protocol/changesets';
import type { Thread } from '../threads/thread';

/** Runs commands in order, up to the first that does not pass unless `all`. `onProgress` gets the results so far. */
export async function runCommands(
  thread: Thread,
  workplace: Workplace,
  commands: string[],
  { signal, all, onProgress }: { signal: AbortSignal; all: boolean; onProgress(soFar: CommandResult[]): void },
): Promise<CommandResult[]> {
  const { agents, settings } = thread.context;
  const { limits } = settings.resolve(thread.facts.project).config;
  const results: CommandResult[] = [];
  for (const command of commands) {
    onProgress([...results, { command, outcome: 'running', exitCode: null, ms: 0, output: '', truncated: false }]);
    const result = await agents.runCommand(workplace, command, { signal, limits, onProgress: (soFar) => onProgress([...results, soFar]) });
    results.push(result);
    if (result.outcome === 'stopped' || (!all && result.outcome !== 'passed')) break;
  }
  return results;
}
