import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

/** Imports point down this list. */
const LAYERS = [
  'rpc',
  'core',
  'storage',
  'runs',
  'preview',
  'changesets',
  'threads',
  'agents',
  'trees',
  'projects',
  'snapshots',
  'git',
  'system',
  'protocol',
];
const FOLDERS = ['extension', 'webview-ui', 'cli', 'http', 'client', ...LAYERS];

/** Lets `files` import, of the top-level parts, only the `allowed` ones. */
function onlyImports(files, allowed, prefix) {
  const banned = FOLDERS.filter((folder) => !allowed.includes(folder));
  const patterns = [
    { regex: `^(\\.\\./)+${prefix}(${banned.join('|')})/`, message: `This folder may import only: ${allowed.join(', ')}.` },
  ];
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.cache', 'test/fixtures'] },
  js.configs.recommended,
  ts.configs.strict,
  {
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
    rules: { eqeqeq: 'error', '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  {
    files: ['{extension,server,webview-ui,scripts}/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/await-thenable': 'error',
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off', '@typescript-eslint/no-non-null-assertion': 'off' } },
  LAYERS.map((layer, at) => onlyImports(`server/${layer}/**`, LAYERS.slice(at), '')),
  onlyImports('server/client/**', ['client', 'protocol'], ''),
  onlyImports('server/http/**', ['http', 'client', 'protocol'], ''),
  onlyImports('server/cli/**', ['cli', 'http', 'client', 'protocol'], ''),
  onlyImports('extension/**', ['client', 'protocol'], 'server/'),
  onlyImports('webview-ui/**', ['protocol'], 'server/'),
);
