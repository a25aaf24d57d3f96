import { readdirSync, type Dirent } from 'node:fs';
import { join } from 'node:path';

/** Folders that a tool fills and can fill again. */
export const CACHE_FOLDERS = [
  'node_modules',
  'bower_components',
  '.pnpm-store',
  '.npm',
  '.next',
  '.nuxt',
  '.svelte-kit',
  '.angular',
  '.turbo',
  '.vite',
  '.parcel-cache',
  '.cache',
  '.nyc_output',
  '.venv',
  'venv',
  '__pycache__',
  '.tox',
  '.nox',
  '.mypy_cache',
  '.pytest_cache',
  '.ruff_cache',
  '.gradle',
  '.dart_tool',
  '.terraform',
  '.stack-work',
  '.zig-cache',
];

/** Not worth searching. Unlike caches, the further ones may hold somebody's work. */
export const DEPENDENCY_FOLDERS: ReadonlySet<string> = new Set([...CACHE_FOLDERS, '.yarn', 'vendor', 'Pods', 'target']);

const GLANCE_FOLDERS = 200;

function entriesIfReadable(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // a glance only makes suggestions, so it may miss things
  }
}

/** A quick, bounded look at the files in the top `levels` of a folder, shallowest first. Dot and dependency folders are passed over. */
export function glance(root: string, levels: number, wanted: (name: string) => boolean): string[] {
  const found: string[] = [];
  const folders = [{ prefix: '', level: 1 }];
  for (const { prefix, level } of folders) {
    for (const entry of entriesIfReadable(join(root, prefix))) {
      if (!entry.isDirectory()) {
        if (wanted(entry.name)) found.push(prefix + entry.name);
      } else if (level < levels && folders.length < GLANCE_FOLDERS && !entry.name.startsWith('.') && !DEPENDENCY_FOLDERS.has(entry.name)) {
        folders.push({ prefix: `${prefix}${entry.name}/`, level: level + 1 });
      }
    }
  }
  return found;
}
