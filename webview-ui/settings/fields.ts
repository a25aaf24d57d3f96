import type { Option } from '../parts/controls';

export type Editor = { kind: 'choice'; options: Option[] } | { kind: 'number' } | { kind: 'list'; item: string; example: string };

export interface Field {
  key: string;
  name: string;
  about: string;
  editor: Editor;
}

const choice = (options: Record<string, string>): Editor => ({
  kind: 'choice',
  options: Object.entries(options).map(([id, name]) => ({ id, name })),
});

export const FIELD_GROUPS: Record<string, Field[]> = {
  'New trees': [
    {
      key: 'threads.tree',
      name: 'Where new threads work',
      about: 'Changing it moves no thread.',
      editor: choice({ on: 'In a tree of their own', off: 'In my checkout' }),
    },
    {
      key: 'threads.scope',
      name: 'What a tree holds',
      about: 'With the whole repository, the agent starts in the matching sub-folder.',
      editor: choice({ folder: 'This folder', repository: 'The whole repository' }),
    },
    {
      key: 'threads.copy',
      name: 'Files to copy',
      about: 'Ignored files or folders that each new tree needs, as gitignore patterns.',
      editor: { kind: 'list', item: 'Pattern', example: '.env' },
    },
    {
      key: 'threads.setup',
      name: 'Setup commands',
      about: 'Run in order in each new tree, before its first run. They get OFFSHOOT_TREE, OFFSHOOT_REAL_TREE and OFFSHOOT_PORT.',
      editor: { kind: 'list', item: 'Command', example: 'npm ci' },
    },
    {
      key: 'threads.spares',
      name: 'Spare trees',
      about: 'Trees kept ready, so that a new thread or fork opens at once.',
      editor: { kind: 'number' },
    },
    {
      key: 'threads.sandbox',
      name: 'Sandbox',
      about: 'Where the system offers one, it keeps agents and checks from writing to your checkout.',
      editor: choice({ on: 'On', off: 'Off' }),
    },
  ],
  Verify: [
    {
      key: 'verify.commands',
      name: 'Checks',
      about: 'Verify runs these in the tree. An unattended run lands only if they pass.',
      editor: { kind: 'list', item: 'Check', example: 'npm test' },
    },
    {
      key: 'verify.dependencies',
      name: 'Dependency manifests',
      about: 'Patterns that count as manifests, beside the well-known ones. A changeset that touches one never lands unattended.',
      editor: { kind: 'list', item: 'Manifest', example: 'deps/*.lock' },
    },
  ],
};
