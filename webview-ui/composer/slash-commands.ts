import type { ThreadSummary } from '../../server/protocol/threads';
import { command } from '../host/bridge';

export interface SlashCommand {
  name: string;
  description: string;
  run(thread: ThreadSummary): Promise<void>;
}

const OF_THREAD = [
  ['fork', 'fork', 'Fork from the last prompt'],
  ['fork-now', 'forkNow', 'Fork with the whole conversation and the present files'],
  ['try', 'trySeveralWays', 'Send one prompt to several agents or models'],
  ['restore', 'restore', 'Put the files back to a prompt'],
  ['undo-restore', 'undoRestore', 'Undo the last restore'],
  ['timeline', 'showTimeline', 'List the snapshots'],
  ['changes', 'review', 'Review the changeset'],
  ['verify', 'verify', 'Run the project’s checks'],
  ['update', 'update', 'Bring in your newer work from the checkout'],
  ['land', 'land', 'Land the changeset in your checkout'],
  ['drop', 'drop', 'Drop the changeset'],
  ['setup', 'runSetup', 'Run setup again'],
  ['terminal', 'openTerminal', 'Open a terminal in the tree'],
  ['fork-point', 'showForkPoint', 'Show the conditions that the thread runs under'],
] as const;

export const SLASH_COMMANDS: SlashCommand[] = [
  ...OF_THREAD.map(([name, started, description]): SlashCommand => ({
    name,
    description,
    run: ({ id }) => command(started, { thread: id }),
  })),
  { name: 'new', description: 'Start a new thread', run: ({ project }) => command('newThread', { project }) },
];

/** Anything else that starts with a slash goes to the agent. */
export function slashCommandIn(text: string): SlashCommand | undefined {
  return SLASH_COMMANDS.find(({ name }) => text.trim() === `/${name}`);
}
