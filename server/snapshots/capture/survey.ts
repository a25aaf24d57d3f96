import { baseName, childPath, isGitName, onDisk } from '../../system/paths';
import { paced } from '../../system/pace';
import { TEMPORARY_NAME } from '../apply/journal';
import type { Effort } from '../disk/pool';
import { kindOf, MODE, sameStamps, SIZE, stampOf, StampTable, type Kind, type Stamp } from '../disk/stamps';
import { EXECUTABLE, FILE, FOLDER, LINK, type Entry, type Listing } from '../listing';
import { IGNORED } from '../snapshot';
import type { Store } from '../store';
import type { Watch } from '../watch/watcher';
import type { UntrackedBudget } from './limits';
import type { Rules } from './rules';
import { listFolders } from './scan';
import { ListedNames } from './spellings';
import type { FolderState, Suspects } from './state';

/** The rules that hold from the folder `path` down. */
export interface Scope {
  path: string;
  rules: Rules;
}

/** One folder that a capture looks at. */
export interface Visit {
  path: string;
  parent?: Visit;
  old?: FolderState;
  suspects?: Suspects;
  scope: Scope;
  /** Its listing in the snapshot whose paths count as tracked. */
  pin?: string;
  /** It is listed afresh, and so is everything below it. */
  deep: boolean;
  newRules: boolean;
  /** Its names as they are now, once it has been listed. */
  stamps: StampTable;
  /** What becomes of each name that was looked at: an entry, why it is left out, a folder to go into, or nothing. */
  verdicts: Map<string, Entry | { why: string } | Visit | undefined>;
}

export interface Unhashed {
  visit: Visit;
  path: string;
  stamp: Stamp;
}

export interface SurveyContext {
  root: string;
  store: Store;
  watch?: Watch;
  budget: UntrackedBudget;
  effort: Effort;
  /** The rules of the repository that starts at this folder, if one does. Without `afresh`, the last answer holds. */
  nestedRules(path: string, hasGit: boolean, afresh: boolean): Promise<Rules | undefined> | undefined;
}

interface Candidate {
  visit: Visit;
  name: string;
  stamp: Stamp;
  /** The entry that still describes it, if it has not changed. */
  entry?: Entry;
  pinned?: Entry;
}

/** Below the top, a `.git` starts a repository with rules of its own. */
const ruleNames = ({ path }: Visit): string[] => (path ? ['.gitignore', '.git'] : ['.gitignore']);

export const UNLISTED = new StampTable();

export function modeOf(stamp: Stamp): number {
  if (kindOf(stamp) === 'link') return LINK;
  return process.platform !== 'win32' && (stamp[MODE] ?? 0) & 0o100 ? EXECUTABLE : FILE;
}

function whyUnfit(name: string, kind: Kind, stamp: Stamp): string | undefined {
  if (isGitName(name)) return 'git reserves this name';
  if (kind !== 'other') return undefined;
  return stamp[MODE] === 0 ? 'it cannot be read' : 'it is not a regular file';
}

/** Finds out what became of every suspect, one level of folders at a time so that disk work and questions to git go in batches. */
export class Survey {
  readonly visits: Visit[] = [];
  readonly unhashed: Unhashed[] = [];
  private next: Visit[] = [];

  constructor(private readonly context: SurveyContext) {}

  async run(root: Visit): Promise<void> {
    for (this.next = [root]; this.next.length > 0;) {
      const level = await this.stampLevel(this.next.splice(0));
      const undecided: Candidate[] = [];
      await paced(level, (visit) => this.examine(visit, undecided));
      await this.askGit(undecided);
      for (const visit of level) this.visits.push(visit);
    }
  }

  /** Returns the folders that can be read. */
  private async stampLevel(level: Visit[]): Promise<Visit[]> {
    const { root, watch, effort } = this.context;
    for (const visit of level) {
      visit.newRules ||= Boolean(visit.suspects?.newRules) || ruleNames(visit).some((name) => visit.suspects?.below.get(name)?.changed);
      visit.deep ||= visit.newRules || !visit.old;
    }
    const deep = new Map(level.filter((visit) => visit.deep).map((visit) => [visit.path, visit]));
    // Watch first, list second: a change in between then shows in one of the two.
    if (deep.size > 0) await watch?.add([...deep.keys()]);
    const listed = await listFolders(root, [...deep.keys()], (path) => deep.get(path)?.old, effort);
    const unreadable = new Set<Visit>();
    [...deep.values()].forEach((visit, row) => {
      if (listed[row]) visit.stamps = new StampTable(listed[row]);
      else unreadable.add(visit);
    });
    for (const { path, parent } of unreadable) {
      if (!parent) throw Object.assign(new Error(`The folder ${root} cannot be read.`), { syscall: 'scandir' });
      parent.verdicts.set(baseName(path), { why: 'it cannot be read' });
    }
    return level.filter((visit) => !unreadable.has(visit));
  }

  private restamped({ path, suspects }: Visit, before: StampTable): StampTable {
    const { root } = this.context;
    const stampAt = (name: string): Stamp | undefined => stampOf(onDisk(root, childPath(path, name)));
    const changed = [...(suspects?.below ?? [])].filter(([, suspect]) => suspect.changed);
    const edits = new Map(changed.map(([name]) => [name, stampAt(name)]));
    const answering = [...edits.keys()].filter((name) => edits.get(name));
    // A second spelling of a name always shows as a new name, so only then is the folder listed.
    if (!suspects || answering.every((name) => before.rowOf(name) >= 0)) return before.with(edits);
    const listed = new ListedNames(root, path);
    for (const name of answering) {
      const spelling = listed.spellingOf(name);
      if (spelling === name) continue;
      edits.set(name, undefined).set(spelling, stampAt(spelling));
      suspects.at(spelling).changed = true;
    }
    return before.with(edits);
  }

  private async examine(visit: Visit, undecided: Candidate[]): Promise<void> {
    const { store } = this.context;
    const { old, suspects, verdicts } = visit;
    const before = new StampTable(old);
    const stamps = visit.deep ? visit.stamps : (visit.stamps = this.restamped(visit, before));
    visit.newRules ||=
      visit.deep &&
      ruleNames(visit).some((name) => (before.get(name) ?? stamps.get(name)) && !sameStamps(before.get(name), stamps.get(name)));
    if (visit.newRules && !visit.parent?.newRules) visit.scope.rules.rest();
    const nested = visit.path ? await this.context.nestedRules(visit.path, stamps.rowOf('.git') >= 0, visit.newRules || !old) : undefined;
    if (nested) visit.scope = { path: visit.path, rules: nested };

    const [files, omitted, pins] = await Promise.all([store.listing(old?.files), store.listing(old?.omitted), store.listing(visit.pin)]);
    for (const name of visit.deep ? stamps.union(before) : (suspects?.below.keys() ?? [])) {
      const stamp = stamps.get(name);
      if (!stamp || name === '.git' || TEMPORARY_NAME.test(name)) {
        verdicts.set(name, undefined);
        continue;
      }
      const suspect = suspects?.below.get(name);
      const oldStamp = before.get(name);
      const kind = kindOf(stamp);
      const unchanged = !suspect?.changed && (!visit.deep || sameStamps(stamp, oldStamp));
      const sameKind = oldStamp !== undefined && (kindOf(oldStamp) === 'folder') === (kind === 'folder');
      const entry = unchanged && kind !== 'folder' ? files.get(name) : undefined;
      const candidate: Candidate = { visit, name, stamp, entry, pinned: pins.get(name) };

      if (sameKind && !visit.newRules && !suspect?.rejudge) {
        const wasIncluded = kind === 'folder' ? old?.below.has(name) : files.has(name);
        if (wasIncluded && !whyUnfit(name, kind, stamp) && !this.context.budget.isTooLarge(stamp[SIZE] ?? 0)) {
          this.include(candidate);
          continue;
        }
        if (!wasIncluded && (await this.wasIgnored(omitted, name))) continue;
      }
      if (this.isTracked(candidate)) this.admit(candidate);
      else undecided.push(candidate);
    }
  }

  private async wasIgnored(omitted: Listing, name: string): Promise<boolean> {
    const marker = omitted.get(name);
    return marker?.mode === FILE && (await this.context.store.read(marker.id)).toString() === IGNORED;
  }

  private isTracked({ visit, name, stamp, pinned }: Candidate): boolean {
    const isFolder = kindOf(stamp) === 'folder';
    if (pinned && (pinned.mode === FOLDER) === isFolder) return true;
    const { tracked } = visit.scope.rules;
    const path = inScope(visit, name);
    return tracked.has(path) || (isFolder && tracked.hasBelow(path));
  }

  private async askGit(undecided: Candidate[]): Promise<void> {
    const { budget } = this.context;
    for (const rules of new Set(undecided.map(({ visit }) => visit.scope.rules))) {
      const candidates = undecided.filter(({ visit }) => visit.scope.rules === rules);
      const ignored = await rules.ignored(candidates.map(({ visit, name }) => inScope(visit, name)));
      candidates.forEach((candidate, row) => {
        const { visit, name, stamp } = candidate;
        const why = ignored[row] ? IGNORED : kindOf(stamp) === 'folder' ? undefined : budget.charge(stamp[SIZE] ?? 0);
        if (why) visit.verdicts.set(name, { why });
        else this.admit(candidate);
      });
    }
  }

  private admit(candidate: Candidate): void {
    const why = whyUnfit(candidate.name, kindOf(candidate.stamp), candidate.stamp);
    if (why) candidate.visit.verdicts.set(candidate.name, { why });
    else this.include(candidate);
  }

  private include({ visit, name, stamp, entry, pinned }: Candidate): void {
    const path = childPath(visit.path, name);
    if (kindOf(stamp) === 'folder') {
      const suspects = visit.suspects?.below.get(name);
      const { scope, newRules } = visit;
      const pin = pinned?.mode === FOLDER ? pinned.id : undefined;
      const deep = visit.deep || Boolean(suspects?.changed);
      const inner: Visit = {
        path,
        parent: visit,
        old: visit.old?.below.get(name),
        suspects,
        scope,
        pin,
        deep,
        newRules,
        stamps: UNLISTED,
        verdicts: new Map(),
      };
      visit.verdicts.set(name, inner);
      this.next.push(inner);
    } else if (entry) visit.verdicts.set(name, entry);
    else this.unhashed.push({ visit, path, stamp });
  }
}

function inScope({ path, scope }: Visit, name: string): string {
  return childPath(path, name).slice(scope.path ? scope.path.length + 1 : 0);
}
