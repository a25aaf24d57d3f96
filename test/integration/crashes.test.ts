import { describe, test } from 'vitest';
import { sweep, type Sweep } from '../soak/sweep';

type Case = Omit<Sweep, 'fault'> & { reaches: RegExp };

// The operations share `apply`, so the kinds of change are dealt out among them. The soak gives every kind to each.
const OPERATIONS: Case[] = [
  { operation: 'land', changes: ['edit', 'add', 'folderToLink'], reaches: /write .*history/ },
  { operation: 'undo landing', changes: ['remove', 'fileToFolder'], reaches: /write .*log\.jsonl/ },
  { operation: 'restore', changes: ['folderToLink'], reaches: /mkdir .*shrinks/ },
  { operation: 'update', changes: ['mode'], reaches: /during git update-ref/ },
  { operation: 'drop', changes: ['link'], reaches: /rm .*journal/ },
  { operation: 'new thread', changes: ['link'], reaches: /during git worktree/ },
  { operation: 'new thread from a spare', changes: ['mode'], reaches: /link .*run\.sh/ },
  { operation: 'archive', changes: ['edit'], reaches: /rm .*worktrees/ },
  { operation: 'rebuild', changes: ['add'], reaches: /write .*log\.jsonl/ },
  { operation: 'delete and compaction', changes: ['edit'], reaches: /during git pack-objects/ },
];

describe.concurrent('a backend that is killed', { timeout: 600_000 }, () => {
  test.for(OPERATIONS)('at any write step of $operation leaves it whole or absent', async ({ reaches, ...what }, { expect }) => {
    const { steps, failures } = await sweep({ ...what, fault: 'kill' });
    expect(failures).toEqual([]);
    expect(steps.join('\n')).toMatch(reaches);
  });

  test.for<Case>([
    { operation: 'land', changes: ['mode', 'fileToFolder', 'folderToLink'], only: 'write .*log.jsonl', reaches: /link .*grows/ },
    { operation: 'land', changes: ['remove'], only: 'write .*history.jsonl', reaches: /unlink .*\.old/ },
    { operation: 'new thread', changes: [], only: 'rename .*log.jsonl', reaches: /git update-ref/ },
  ])('at $only in $operation, and again at each step of its recovery, still recovers', async ({ reaches, ...what }, { expect }) => {
    const { recoverySteps, failures } = await sweep({ ...what, fault: 'kill', killsRecovery: true });
    expect(failures).toEqual([]);
    expect(recoverySteps.join('\n')).toMatch(reaches);
  });

  test.for([
    { meanwhile: 'saves a file that it replaces', changes: ['edit'], saved: 'edit.txt' },
    { meanwhile: 'removes its temporary files', changes: ['edit', 'remove'], cleans: true },
  ] as const)('in a landing loses nothing when the user $meanwhile before the restart', async ({ changes, ...what }, { expect }) => {
    const { steps, failures } = await sweep({
      ...what,
      changes: [...changes],
      operation: 'land',
      fault: 'kill',
      only: '^(link|rename .*old|write .*jsonl)',
    });
    expect(failures).toEqual([]);
    expect(steps.join('\n')).toMatch(/link .*edit\.txt[^]*history/);
  });
});
