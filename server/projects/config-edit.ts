import { applyEdits, createScanner, findNodeAtLocation, getNodeValue, modify, visit } from 'jsonc-parser';
import type { Edit, FormattingOptions, Node } from 'jsonc-parser';
import { OffshootError } from '../protocol/errors';
import { BOM, syntaxTree, withoutBom } from './config-text';

/** Project paths and prompt names may hold dots themselves. */
function pathOf(key: string): string[] {
  const [, group, name] = /^(threads\.projects|prompts)\.(.+)$/s.exec(key) ?? [];
  return group && name ? [...group.split('.'), name] : key.split('.');
}

function nodeAt(text: string, path: string[]): Node | undefined {
  const root = syntaxTree(text);
  return root && findNodeAtLocation(root, path);
}

/** A dotted key's value as JSON, for comparing. */
export function jsonAt(source: string, key: string): string | undefined {
  const node = nodeAt(withoutBom(source), pathOf(key));
  return node && JSON.stringify(getNodeValue(node));
}

function styleOf(text: string): FormattingOptions & { eol: string } {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const insertSpaces = !indent.startsWith('\t');
  return { eol: text.includes('\r\n') ? '\r\n' : '\n', insertSpaces, tabSize: insertSpaces ? indent.length : 4 };
}

function commentsIn(text: string): string[] {
  const comments: string[] = [];
  visit(text, { onComment: (offset, length) => void comments.push(text.slice(offset, offset + length)) });
  return comments;
}

function lineAround(text: string, offset: number): { start: number; indent: string } {
  const start = text.lastIndexOf('\n', offset - 1) + 1;
  return { start, indent: /^[ \t]*/.exec(text.slice(start))?.[0] ?? '' };
}

/** jsonc-parser drops the comments inside a replaced value and around a removed one. They go above the edited line. */
function keepComments(before: string, edit: Edit, eol: string): string {
  const after = applyEdits(before, [edit]);
  const kept = commentsIn(after);
  const lost = commentsIn(before).filter((comment) => {
    const at = kept.indexOf(comment);
    return at < 0 || kept.splice(at, 1).length === 0;
  });
  let { start, indent } = lineAround(after, edit.offset);
  visit(after, {
    onComment(offset, length) {
      if (offset < start && start < offset + length) [start, indent] = [offset, ''];
    },
  });
  return after.slice(0, start) + lost.map((comment) => indent + comment + eol).join('') + after.slice(start);
}

/** Only the property and its comma go, so that its neighbours keep their comments and layout. */
function removal(text: string, property: Node): Edit {
  const scanner = createScanner(text, true);
  const end = property.offset + property.length;
  scanner.setPosition(end);
  scanner.scan();
  const comma = text[scanner.getTokenOffset()] === ',' ? scanner.getPosition() : end;
  const { start, indent } = lineAround(text, property.offset);
  const lineEnd = start + indent.length === property.offset ? /^[ \t]*\r?\n/.exec(text.slice(comma))?.[0] : undefined;
  const [from, to] = lineEnd ? [start, comma + lineEnd.length] : [property.offset, comma];
  return { offset: from, length: to - from, content: '' };
}

function setValue(text: string, path: string[], value: unknown): string {
  const style = styleOf(text);
  const present = nodeAt(text, path);
  if (value === null) return present?.parent ? keepComments(text, removal(text, present.parent), style.eol) : text;
  if (present && JSON.stringify(getNodeValue(present)) === JSON.stringify(value)) return text;
  const blocked = path.slice(1).some((_, at) => (nodeAt(text, path.slice(0, at + 1))?.type ?? 'object') !== 'object');
  if (blocked) throw new OffshootError('INVALID_CONFIG', `${path.join('.')} is not a setting.`, { key: path.join('.') });
  // A new key goes first: after the last one, it would come between that key and the comment on its line.
  const [edit] = modify(text, path, value, { formattingOptions: style, getInsertionIndex: () => 0 });
  return edit ? keepComments(text, edit, style.eol) : text;
}

/** Sets values by dotted key in a valid config file; null removes a key. Comments, BOM, indentation and line endings stay. */
export function editSettings(source: string, values: Record<string, unknown>): string {
  let text = withoutBom(source);
  const { eol } = styleOf(text);
  if (!syntaxTree(text)) text = `${text}${text === '' || text.endsWith('\n') ? '' : eol}{}${eol}`;
  for (const [key, value] of Object.entries(values).reverse()) text = setValue(text, pathOf(key), value);
  return (source.startsWith(BOM) ? BOM : '') + text;
}
