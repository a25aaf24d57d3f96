import { ALLOWABLE_CODES, type AllowableCode, type Conflict, type ErrorBody, type Loss } from '../../protocol/errors';
import { hunksView } from './files';
import { colors, hint, indent, oneLine, section, table, type Lines } from './format';

const CAUSES: Record<Conflict['why'], string> = {
  edited: 'edited in the checkout',
  created: 'created in the checkout',
  deleted: 'deleted in the checkout',
  unsaved: 'unsaved in an editor',
  blocked: 'something else stands at its path',
};

const LOSSES: Record<Loss['kind'], string> = {
  change: 'not in the checkout',
  unsnapshotted: 'in no snapshot',
  commit: 'a commit on no other branch',
  ignored: 'an ignored file',
  unreadable: 'could not be read',
};

export function lossesView(losses: Loss[]): string[] {
  return table(losses.map(({ kind, path, detail }) => [path, LOSSES[kind], oneLine(detail ?? '')]));
}

function conflictView({ path, why, yours, theirs }: Conflict): Lines {
  const side = (heading: string, hunks: string | undefined): Lines => (hunks ? indent(section(heading, hunksView(hunks))) : false);
  return ['', `${colors.bold(path)}: ${CAUSES[why]}`, side('Your change:', yours), side("The thread's change:", theirs)];
}

export function errorView({ code, message, conflicts = [], paths = [], losses = [], candidates = [], gone, holder }: ErrorBody): Lines {
  return [
    `${colors.red(code)}: ${message}`,
    conflicts.map(conflictView),
    indent(paths.filter((path) => !message.includes(path))),
    indent(lossesView(losses)),
    indent(table(candidates.map(({ id, title }) => [id, oneLine(title)]))),
    code === 'PATCH_CONFLICT' && ['', hint('changeset update [ID]', "To merge your changes into a thread's tree")],
    gone && hint(`changeset release ${holder}`, 'To clear its mark'),
    ALLOWABLE_CODES.includes(code as AllowableCode) && `To go ahead anyway, add --allow ${code}.`,
  ];
}
