import { defineTool, truncateHead, truncateLine, type AgentToolResult, type ToolDefinition } from '@earendil-works/pi-coding-agent';
import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { Type } from 'typebox';
import { gitText } from '../../git/run';

const MOST_LINES = 300;
const folder = Type.Optional(
  Type.String({ description: 'The folder or file to search. Results are relative to it. Default: the working directory' }),
);
const GLOB = "A glob, such as '*.ts' or 'src/**/*.json'";

/** pi's own search tools download ripgrep and fd. These use git, which is there already, honours ignore rules and follows no link. */
export function searchTools(cwd: string, confine: (path: string) => string): ToolDefinition[] {
  async function search(flags: string[], path = '.', glob = '*', signal?: AbortSignal): Promise<AgentToolResult<undefined>> {
    const target = confine(resolve(cwd, path));
    const [start, files] = statSync(target).isDirectory()
      ? [target, `:(glob)**/${glob}`]
      : [dirname(target), `:(literal)${basename(target)}`];
    const args = [
      '-c',
      'core.quotePath=false',
      'grep',
      '--no-index',
      '--exclude-standard',
      '--no-color',
      '--no-full-name',
      ...flags,
      '--',
      files,
    ];
    const found = await gitText(args, { cwd: start, signal, accept: (status) => status === 1 });
    const lines = found.split('\n', MOST_LINES + 1).map((line) => truncateLine(line).text);
    const { content, truncated } = truncateHead(lines.join('\n'), { maxLines: MOST_LINES });
    return {
      content: [{ type: 'text', text: `${content || 'Nothing matches.'}${truncated ? '\n[There is more. Narrow the search.]' : ''}` }],
      details: undefined,
    };
  }

  return [
    defineTool({
      name: 'grep',
      label: 'grep',
      description: 'Search the contents of files that are not ignored. Gives path:line:text for each match.',
      promptSnippet: 'Search file contents',
      parameters: Type.Object({
        pattern: Type.String({ description: 'A POSIX extended regular expression' }),
        path: folder,
        glob: Type.Optional(Type.String({ description: GLOB })),
        ignoreCase: Type.Optional(Type.Boolean()),
      }),
      execute: (_id, { pattern, path, glob, ignoreCase }, signal) =>
        search(['-nIE', ...(ignoreCase ? ['-i'] : []), '-e', pattern], path, glob, signal),
    }),
    defineTool({
      name: 'find',
      label: 'find',
      description: 'List the files whose path matches a glob. Ignored and empty files are left out.',
      promptSnippet: 'Find files by name',
      parameters: Type.Object({ pattern: Type.String({ description: GLOB }), path: folder }),
      execute: (_id, { pattern, path }, signal) => search(['-l', '-e', ''], path, pattern, signal),
    }),
  ];
}
