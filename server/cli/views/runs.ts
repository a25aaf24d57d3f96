import { structuredPatch } from 'diff';
import type { Usage } from '../../protocol/agents';
import type { RunResult, StopReason } from '../../protocol/threads';
import type { FileEdit, Item, QuestionItem } from '../../protocol/transcript';
import { outcomeView } from './changesets';
import { errorView } from './errors';
import { hunksView } from './files';
import { colors, hint, indent, oneLine, section, type Lines } from './format';

const DIFF_MS = 2000;
const STEP_MARKS = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };

export const ENDINGS: Record<StopReason, string> = {
  end_turn: 'done',
  max_tokens: 'stopped at the limit of tokens',
  max_turn_requests: 'stopped at the limit of requests',
  refusal: 'refused by the model',
  cancelled: 'cancelled',
  error: 'failed',
  cut_off: 'cut off',
};

/** The line that announces an item of a run. It is printed again when it changes. */
export function itemHeading(item: Item): Lines {
  switch (item.kind) {
    case 'tool':
      return item.status === 'failed' ? colors.red(`✗ ${oneLine(item.title, 200)}`) : colors.cyan(`• ${oneLine(item.title, 200)}`);
    case 'plan':
      return section(
        'Plan:',
        item.steps.map(({ status, text }) => `${STEP_MARKS[status]} ${text}`),
      );
    case 'remark':
      return (item.level === 'warning' ? colors.yellow : colors.dim)(item.text);
    default:
      return false;
  }
}

function editView({ path, oldText, newText }: FileEdit): Lines {
  const hunks = structuredPatch(path, path, oldText ?? '', newText, '', '', { context: 3, timeout: DIFF_MS })?.hunks;
  const lines = hunks?.flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines]);
  return [colors.bold(path), lines ? hunksView(lines.join('\n')) : 'Too much changes to show as a diff.'];
}

export function questionView({ title, command, edits, lands, options }: QuestionItem): Lines {
  return [
    colors.yellow(`? ${title}`),
    command === undefined ? false : indent(`$ ${command}`),
    edits.map(editView),
    edits.length > 0 && (lands === 'tree' ? "The edit lands in the thread's own tree." : colors.yellow('The edit lands in your checkout.')),
    indent(options.map(({ name }, at) => `${at + 1}. ${name}`)),
  ];
}

export function usageText({ inputTokens, outputTokens, cost }: Usage): string {
  const tokens = inputTokens === undefined ? '' : `${inputTokens} tokens in, ${outputTokens ?? 0} out`;
  return [tokens, cost?.amount ? `${cost.amount.toFixed(4)} ${cost.currency}` : ''].filter(Boolean).join(', ');
}

/** What follows a run's streamed output. */
export function runEndView({ thread, prompt, stopReason, error, usage, denied, changeset }: RunResult): Lines {
  const used = usageText(usage);
  return [
    error && errorView(error),
    colors.dim(`Thread ${thread}, prompt ${prompt}: ${ENDINGS[stopReason]}${used && ` (${used})`}.`),
    section('Answered no, as nobody was there to ask (see --mode):', denied),
    changeset && outcomeView(changeset),
    stopReason === 'cut_off' && hint(`continue ${thread}`, 'To pick it up'),
  ];
}
