import type { AgentListing } from '../../protocol/agents';
import type { DeletePreview, Diagnosis, ProjectSettings, ProjectStorage, Proposal, StorageReport, Trust } from '../../protocol/projects';
import { errorView, lossesView } from './errors';
import { colors, count, hint, indent, oneLine, section, size, table, type Lines } from './format';

export function trustView({ trusted, files }: Trust): Lines {
  return [
    trusted ? 'The project is trusted.' : "The project is not trusted, so none of its settings' files are read.",
    indent(files.map(({ path, state, declares }) => [`${colors.bold(path)} (${state})`, indent(declares)])),
  ];
}

export function proposalView({ setup, copy, because }: Proposal): Lines {
  const saving = (key: string, values: string[], purpose: string): Lines =>
    values.length > 0 && hint(`config set ${key} '${JSON.stringify(values).replaceAll("'", `'\\''`)}'`, purpose);
  return section(`A new tree has no ignored files. Suggested by ${because.join(', ')}:`, [
    saving('threads.setup', setup, 'To install its dependencies'),
    saving('threads.copy', copy, 'To copy these in'),
  ]);
}

export function settingsView({ values, trust, problems, proposal }: ProjectSettings): Lines {
  return [
    table(
      values.map(({ key, value, layer }) => [
        key,
        layer === 'default' ? colors.dim(layer) : colors.cyan(layer),
        JSON.stringify(value) ?? '',
      ]),
    ),
    problems.map(errorView),
    proposal && proposalView(proposal),
    trust.files.some(({ state }) => state !== 'approved') &&
      hint('trust', "The project's files are not approved as they are now. To approve them"),
  ];
}

function projectStorageView(project: ProjectStorage): Lines {
  const trees = project.trees.map((tree) => {
    const verdict = tree.busy
      ? 'in use'
      : tree.losses.length > 0
        ? colors.yellow(`would lose work in ${count(tree.losses.length, 'place')}`)
        : 'clean';
    return [tree.thread, size(tree), `${verdict}${tree.archived ? ', archived' : ''}`, oneLine(tree.title, 50)];
  });
  const spares = project.spares.map((spare) => ['spare', size(spare), spare.ready ? 'ready' : 'being built']);
  return ['', `${colors.bold(project.path)}  ${size(project)}`, indent(table([['store', size(project.store)], ...trees, ...spares]))];
}

export function storageView({ projects, totals, stuck }: StorageReport): Lines {
  return [
    `${size(totals.all)} in all: ${size(totals.trees)} in ${count(totals.treeCount, 'tree')}, and ${size(totals.stores)} of snapshots.`,
    totals.all.atLeast && colors.yellow(`${count(totals.all.cutShort, 'count')} cut short: ${totals.all.why}`),
    projects.map(projectStorageView),
    section('Could not be removed (try again with --empty-trash):', table(stuck.map(({ path, why }) => [path, why]))),
  ];
}

export function deletePreviewView(preview: DeletePreview): Lines {
  const { thread, title, prompts, tree, branch, losses, token } = preview;
  return [
    section(`Deleting ${thread} "${oneLine(title)}" removes:`, [
      `its conversation of ${count(prompts, 'prompt')}, and its snapshots`,
      tree !== null && `the tree ${tree} (${size(preview)})`,
      branch !== null && `the branch ${branch}`,
    ]),
    losses.length > 0 ? section(`This work would be lost (token ${token}):`, lossesView(losses)) : 'No work would be lost.',
  ];
}

function agentsView(agents: AgentListing[]): Lines {
  return table(agents.map(({ id, ready, remedy }) => [id, ready ? colors.green('ready') : colors.dim(remedy ?? 'not ready')]));
}

export function diagnosisView({
  version,
  home,
  git,
  project,
  trees,
  changesets,
  watching,
  agents,
  isolation,
  staged,
  problems,
}: Diagnosis): Lines {
  const state = (on: boolean, why: string): string => `${on ? colors.green('on') : colors.yellow('off')}: ${why}`;
  return [
    table([
      ['Offshoot', version],
      ['Home', home],
      ['Git', git.ok ? (git.version ?? '') : colors.red(git.why)],
      ['Project', project],
      ['Trees', state(trees.on, trees.why)],
      ['Changesets', state(changesets.on, changesets.why)],
      ['Watching', state(watching.on, watching.why)],
      ['Sandbox', state(isolation.sandboxed, isolation.why)],
    ]),
    section('Agents:', agentsView(agents)),
    section(
      'Staged changesets:',
      table(staged.map(({ id, files, title, stagedAt }) => [id, count(files, 'file'), oneLine(title, 40), stagedAt])),
    ),
    section('Problems:', problems.map(errorView)),
  ];
}
