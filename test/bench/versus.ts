import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningBackend } from '../support/running-backend';
import { edit, median, quiet, timed } from './measure';
import type { BenchProject } from './projects';
import { deleteTree, git, newTree, peers } from './recipes';

export interface Race {
  operation: string;
  offshoot: number[];
  peer: string;
  fastest: number[];
}

/** Does its untimed preparation, and returns what to time and how to read the result for comparing. */
type Runner = (round: number) => Promise<{ run(): Promise<any>; result?(value: any): unknown }>;

/** Runs Offshoot and the recipes in turn, in a different order each round, and requires the same result of all. */
async function race(
  backend: RunningBackend,
  operation: string,
  rounds: number,
  runners: Record<string, Runner>,
  warmUps = 2,
): Promise<Race> {
  console.error(`  ${operation}`);
  const names = Object.keys(runners);
  const samples = Object.fromEntries(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round < rounds + warmUps; round++) {
    const results: unknown[] = [];
    for (const name of names.map((_, at) => names[(at + round) % names.length])) {
      const { run, result = (value) => value } = await runners[name](round);
      const [ms, value] = await timed(run);
      if (round >= warmUps) samples[name].push(ms);
      results.push(await result(value));
      if (name === 'offshoot') await quiet(backend);
    }
    for (const result of results) assert.deepEqual(result, results[0], `${operation}: the results differ`);
  }
  const peer = names.filter((name) => name !== 'offshoot').sort((a, b) => median(samples[a]) - median(samples[b]))[0];
  return { operation, offshoot: samples.offshoot, peer, fastest: samples[peer] };
}

export const startThread = (backend: RunningBackend, project: BenchProject) =>
  backend.call('thread/new', { project: project.path, choice: { agent: 'shell' } });
const contentOf = (tree: string, files: string[]) => files.map((file) => readFileSync(join(tree, file), 'latin1'));

/** A tree for each recipe. Its index is refreshed after a pause, or git would hash the files that are as new as it. */
export async function openPeers(project: BenchProject, scratch: string) {
  const trees = Object.fromEntries([...Object.keys(peers), 'landing'].map((name) => [name, join(scratch, name)]));
  for (const [name, tree] of Object.entries(trees)) await newTree(project.path, tree, `peer-${name}`);
  await sleep(1100);
  const opened: Record<string, any> = {};
  for (const [name, tree] of Object.entries(trees)) {
    await git(tree, ['status', '--porcelain']);
    mkdirSync(`${tree}-data`);
    if (name in peers) opened[name] = { tree, ...(await peers[name](tree, `${tree}-data`)) };
  }
  return { recipes: opened, checkout: trees.landing };
}

type Peers = Awaited<ReturnType<typeof openPeers>>;

export async function raceEdits(
  backend: RunningBackend,
  project: BenchProject,
  { recipes, checkout }: Peers,
  scanning: RunningBackend,
  rounds: number,
) {
  const ours = await startThread(backend, project);
  const scanned = await startThread(scanning, project);
  await Promise.all([quiet(backend), quiet(scanning)]);
  execFileSync('sync');
  const thread = ours.id;
  const tree = ours.tree.path;
  const { opencode, zed } = recipes;
  const filesOf = (peer: any) => (id: string) =>
    peer === zed ? git(peer.tree, ['rev-parse', `${id}^{tree}`]).then((text) => text.trim()) : id;
  /** Between races every tree goes back to the same files, so that no recipe pays for earlier edits. */
  const original = new Map<string, Buffer>();
  const touch = (where: string, round: number) => {
    for (const file of project.pick(round)) if (!original.has(file)) original.set(file, readFileSync(join(project.path, file)));
    edit(where, project.pick(round), `edit ${round} ${serial}`);
  };
  const putBack = (where: string, round: number) =>
    project.pick(round).forEach((file) => writeFileSync(join(where, file), original.get(file)!));
  let serial = 0;

  const snapshots = (edits: boolean, client: RunningBackend, summary: typeof ours): Record<string, Runner> => {
    const runner =
      (where: string, run: () => Promise<any>, read: (value: any) => unknown): Runner =>
      async (round) => {
        if (edits) touch(where, round);
        const result = async (value: any) => {
          if (edits) putBack(where, round);
          if (edits) await run();
          return read(value);
        };
        return { run, result };
      };
    serial++;
    return {
      offshoot: runner(
        summary.tree.path,
        () => client.call('snapshot/take', { thread: summary.id }),
        ({ id }) => id,
      ),
      ...Object.fromEntries(Object.entries(recipes).map(([name, peer]) => [name, runner(peer.tree, peer.snapshot, filesOf(peer))])),
    };
  };
  const races = [
    await race(backend, 'Snapshot after 5 edits', rounds, snapshots(true, backend, ours)),
    await race(backend, 'Snapshot, nothing changed', rounds, snapshots(false, backend, ours)),
  ];
  const scanRace = await race(scanning, 'Snapshot in scan mode', rounds, snapshots(true, scanning, scanned));

  serial++;
  let base = await opencode.snapshot();
  const listing =
    (where: string, run: () => Promise<any>, read: (value: any) => string[]): Runner =>
    async (round) => {
      touch(where, round);
      return { run, result: async (value) => (putBack(where, round), await run(), read(value).sort()) };
    };
  races.push(
    await race(backend, 'List the changeset after 5 edits', rounds, {
      offshoot: listing(
        tree,
        () => backend.call('changeset/get', { thread }),
        ({ files }) => files.map(({ added, removed, path }) => `${added}\t${removed}\t${path}`),
      ),
      opencode: listing(
        opencode.tree,
        () => opencode.changes(base),
        (text) => text.split('\0').filter(Boolean),
      ),
    }),
  );

  serial++;
  const restoring =
    (where: string, take: () => Promise<string>, back: (id: string) => Promise<unknown>): Runner =>
    async (round) => {
      const id = await take();
      touch(where, round);
      return { run: () => back(id), result: () => contentOf(where, project.pick(round)) };
    };
  races.push(
    await race(backend, 'Restore 5 files', rounds, {
      offshoot: restoring(
        tree,
        async () => (await backend.call('snapshot/take', { thread })).id,
        (snapshot) => backend.call('snapshot/restore', { thread, to: { snapshot } }),
      ),
      zed: restoring(zed.tree, zed.snapshot, zed.restore),
      opencode: restoring(opencode.tree, opencode.snapshot, opencode.restore),
    }),
  );

  serial++;
  races.push(
    await race(backend, 'Land 5 files', rounds, {
      offshoot: async (round) => {
        touch(tree, round);
        return { run: () => backend.call('changeset/land', { thread }), result: () => contentOf(project.path, project.pick(round)) };
      },
      opencode: async (round) => {
        base = await opencode.snapshot();
        touch(opencode.tree, round);
        return { run: () => opencode.land(base, checkout), result: () => contentOf(checkout, project.pick(round)) };
      },
    }),
  );
  for (const [file, content] of original) writeFileSync(join(project.path, file), content);
  await backend.call('thread/delete', { thread });
  return [...races, scanRace];
}

/** New trees and their deletion. Each tree's files and `git status` are compared. */
export async function raceTrees(backend: RunningBackend, project: BenchProject, scratch: string, rounds: number) {
  const described = async (tree: string) => [await git(tree, ['status', '--porcelain']), await git(tree, ['diff', '--no-ext-diff'])];
  const deletions = { offshoot: [] as number[], fastest: [] as number[] };
  const firstStatus: number[] = [];
  const parent = await startThread(backend, project);
  const ours =
    (make: () => Promise<any>): Runner =>
    async () => {
      await quiet(backend);
      execFileSync('sync');
      const result = async ({ id, tree }: any) => {
        firstStatus.push((await timed(() => git(tree.path, ['status', '--porcelain'])))[0]);
        const description = await described(tree.path);
        await quiet(backend);
        deletions.offshoot.push((await timed(() => backend.call('thread/delete', { thread: id })))[0]);
        return description;
      };
      return { run: make, result };
    };
  const recipe: Runner = async () => {
    const tree = join(scratch, 'new');
    execFileSync('sync');
    const result = async () => {
      // The refresh of a new index is not counted against the recipe's delete.
      await sleep(1100);
      const description = await described(tree);
      deletions.fastest.push((await timed(() => deleteTree(project.path, tree, 'peer-new')))[0]);
      return description;
    };
    return { run: () => newTree(project.path, tree, 'peer-new'), result };
  };

  const races = [
    await race(backend, 'New thread, spare ready', rounds, { offshoot: ours(() => startThread(backend, project)), worktree: recipe }, 0),
    await race(
      backend,
      'Fork, spare ready',
      rounds,
      { offshoot: ours(() => backend.call('thread/fork', { thread: parent.id, now: true })), worktree: recipe },
      0,
    ),
  ];
  backend.configure({ threads: { spares: 0 } });
  await backend.call('thread/delete', { thread: (await startThread(backend, project)).id });
  races.push(
    await race(backend, 'New thread, no spare', rounds, { offshoot: ours(() => startThread(backend, project)), worktree: recipe }, 0),
  );
  backend.configure({});
  await backend.call('thread/delete', { thread: parent.id });
  return { races: [...races, { operation: 'Delete, until it answers', peer: 'worktree', ...deletions }], firstStatus };
}
