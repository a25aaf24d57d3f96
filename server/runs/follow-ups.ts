import { stage } from '../changesets/changeset';
import type { MergeConflict, ReviewComment } from '../protocol/changesets';
import { OffshootError } from '../protocol/errors';
import { withThread } from '../threads/open';
import type { Thread } from '../threads/thread';

/** These prompts are prose with text from files in it, which a shell must never be given. */
function assertTakesProse({ context, facts }: Thread): void {
  const kind = context.agents.kindOf(facts.choice.agent, context.settings.resolve(facts.project).config);
  if (kind === 'shell' || kind === 'terminal')
    throw new OffshootError(
      'BAD_REQUEST',
      `The ${kind} agent of "${facts.title}" cannot act on this. Choose a coding agent for the thread first.`,
    );
}

export function reviewPrompt(thread: Thread, comments: ReviewComment[]): string {
  assertTakesProse(thread);
  if (comments.length === 0) throw new OffshootError('BAD_REQUEST', 'There are no comments to send.');
  const parts = comments.map(({ path, side, line, endLine, quote, text }) => {
    const lines = endLine > line ? `lines ${line} to ${endLine}` : `line ${line}`;
    const quoted = quote ? `${quote.replace(/^/gm, '> ')}\n\n` : '';
    return `${path}, ${lines}${side === 'base' ? ' (before your change)' : ''}:\n${quoted}${text}`;
  });
  return ['I reviewed your changes. Please address these comments.', ...parts].join('\n\n');
}

const EXPLANATIONS: Record<MergeConflict['why'], string> = {
  text: 'it has conflict markers; "thread" is your side and "checkout" is mine',
  binary: 'we both changed it, and it cannot be merged by lines; your version is there',
  deleted: 'one of us changed it and the other deleted it; your side is there',
  blocked: 'one of us has a file where the other has a folder; your side is there',
};

export async function conflictsPrompt(thread: Thread): Promise<string> {
  assertTakesProse(thread);
  await withThread(thread, stage);
  const { conflicts, title } = thread.facts;
  if (conflicts.length === 0) throw new OffshootError('NOTHING_TO_DO', `"${title}" has no open conflicts.`);
  const list = conflicts.map(({ path, why }) => `- ${path}: ${EXPLANATIONS[why]}`).join('\n');
  return `My newer work was merged into your files, with conflicts. Resolve them so that both intentions are kept, and leave no markers.\n\n${list}`;
}
