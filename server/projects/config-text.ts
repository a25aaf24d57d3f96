import { findNodeAtLocation, getLocation, getNodePath, getNodeValue, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import type { JSONPath, Node, ParseError } from 'jsonc-parser';
import { OffshootError } from '../protocol/errors';
import type { AgentDefinition, Config, Limits } from '../protocol/projects';
import { findViolation } from './validate';

/** One config file, as the schema admits it. */
export interface Settings {
  threads?: Partial<Config['threads']> & { projects?: Record<string, 'on' | 'off'> };
  verify?: Partial<Config['verify']>;
  agents?: Record<string, AgentDefinition | string>;
  prompts?: Record<string, string | { text: string; mode?: 'append' | 'replace' }>;
  limits?: Partial<Limits>;
}

export const BOM = '\uFEFF';
const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };
/** Far deeper than any setting, and far short of what overflows the parser's stack. */
const MAX_DEPTH = 32;

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

export function syntaxTree(text: string, errors: ParseError[] = []): Node | undefined {
  return parseTree(text, errors, SYNTAX);
}

function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<string>();
  for (const child of node.children ?? []) {
    const name = child.type === 'property' ? child.children?.[0] : undefined;
    if (name && seen.has(name.value)) return name;
    if (name) seen.add(name.value);
    const repeated = findRepeatedKey(child);
    if (repeated) return repeated;
  }
  return undefined;
}

function offsetOf(root: Node, path: string[]): number {
  const node = path.reduce((parent, step) => findNodeAtLocation(parent, [parent.type === 'array' ? Number(step) : step]) ?? parent, root);
  return (node.parent?.type === 'property' ? node.parent : node).offset;
}

/** Parses and validates a config file. An error names the file, line and key. */
export function parseSettings(source: string, file: string, owner: 'user' | 'project'): Settings {
  const text = withoutBom(source);
  const invalid = (offset: number, path: JSONPath, problem: string): OffshootError => {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    const key = path.filter((step) => step !== '').join('.') || undefined;
    return new OffshootError('INVALID_CONFIG', `${file}, line ${line}: ${key ?? 'the file'} ${problem}.`, { file, line, key });
  };

  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MAX_DEPTH) throw invalid(offset, [], 'is nested too deeply to be a config file');
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave }, SYNTAX);

  const errors: ParseError[] = [];
  const root = syntaxTree(text, errors);
  if (errors[0]) {
    const { offset, error } = errors[0];
    const cause = printParseErrorCode(error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw invalid(offset, getLocation(text, offset).path, `is not valid JSON (${cause}). Correct that line`);
  }
  if (!root) return {};
  const repeated = findRepeatedKey(root);
  if (repeated) throw invalid(repeated.offset, getNodePath(repeated), 'is set twice. Keep one of the two');

  const settings: Settings = getNodeValue(root);
  const violation = findViolation(settings);
  if (violation) throw invalid(offsetOf(root, violation.path), violation.path, violation.problem);
  if (owner === 'project' && settings.threads?.projects) {
    const path = ['threads', 'projects'];
    throw invalid(offsetOf(root, path), path, 'belongs in your own config.json in OFFSHOOT_HOME. Use threads.tree here');
  }
  return settings;
}

/** The patterns of a `.worktreeinclude`. */
export function parsePatterns(text: string): string[] {
  return withoutBom(text)
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== '' && !line.startsWith('#'));
}
