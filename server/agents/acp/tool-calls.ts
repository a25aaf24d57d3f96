import type { ContentBlock, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk/unstable';
import { resolve } from 'node:path';
import type { FileEdit, ToolItem } from '../../protocol/transcript';
import type { Workplace } from '../agent';
import { shownPath } from '../paths';
import { clip, plain } from '../text';
import { EDITS } from './permissions';

const OUTPUT_LIMIT = 32_000;
const RUNNING_OUTPUT_LIMIT = 2000;
const EDIT_LIMIT = 400_000;
const FILES_LIMIT = 100;

export function textOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : `[${block.type}]`;
}

/** What an update leaves out stays as it was, and so does a diff, which agents replace with a word of success. */
export function merged(call: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined));
  const next: ToolCallUpdate = { ...call, ...given, toolCallId: update.toolCallId };
  if (next.content?.some(({ type }) => type === 'diff')) return next;
  return { ...next, content: [...(call?.content?.filter(({ type }) => type === 'diff') ?? []), ...(next.content ?? [])] };
}

/** Absolute. */
export function pathsOf({ locations, content }: ToolCallUpdate, cwd: string): string[] {
  const named = [...(locations ?? []), ...(content ?? []).filter((part) => part.type === 'diff')];
  return [...new Set(named.map(({ path }) => resolve(cwd, path)))];
}

export function commandOf({ rawInput }: ToolCallUpdate): string | undefined {
  const command = (rawInput as { command?: unknown } | undefined)?.command;
  if (Array.isArray(command)) return plain(command.join(' '));
  return typeof command === 'string' ? plain(command) : undefined;
}

/** Two long texts are cut down to the lines around their difference. */
function bounded(path: string, before: string | null, after: string): FileEdit {
  if (before === null || before.length + after.length <= EDIT_LIMIT)
    return { path, oldText: before && clip(before, EDIT_LIMIT), newText: clip(after, EDIT_LIMIT) };
  const [old, now] = [before.split('\n'), after.split('\n')];
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const around = (lines: string[]): string =>
    clip(lines.slice(Math.max(0, head - 3), lines.length - Math.max(0, tail - 3)).join('\n'), EDIT_LIMIT);
  return { path, oldText: around(old), newText: around(now) };
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const shown = (content ?? []).flatMap((part) => (part.type === 'content' ? textOf(part.content) : [])).join('\n');
  if (shown) return /^(`{3,})\w*\n([^]*)\n\1\s*$/.exec(shown)?.[2] ?? shown; // it is shown as plain text, so a fence round it would be too
  const raw = typeof rawOutput === 'object' && rawOutput ? Object.entries(rawOutput).find(([key]) => /output$/i.test(key))?.[1] : rawOutput;
  return typeof raw === 'string' ? raw : '';
}

function actionOf(kind: ToolKind): ToolItem['action'] {
  if (EDITS.includes(kind)) return 'edit';
  return kind === 'read' || kind === 'execute' || kind === 'search' ? kind : 'other';
}

export function toolItem(id: string, call: ToolCallUpdate, { root, cwd }: Workplace): ToolItem {
  const status = call.status === 'completed' ? 'done' : call.status === 'failed' ? 'failed' : 'running';
  const shown = (path: string): string => plain(shownPath(root, resolve(cwd, path)));
  const diffs = (call.content ?? []).filter((part) => part.type === 'diff').slice(0, FILES_LIMIT);
  return {
    kind: 'tool',
    id,
    title: clip(call.title ?? 'Tool', 2000).replaceAll(`${cwd}/`, ''),
    action: actionOf(call.kind ?? 'other'),
    status,
    paths: pathsOf(call, cwd).slice(0, FILES_LIMIT).map(shown),
    edits: diffs.map(({ path, oldText, newText }) => bounded(shown(path), oldText ?? null, newText)),
    text: status === 'running' ? plain(outputOf(call).slice(-RUNNING_OUTPUT_LIMIT)).toWellFormed() : clip(outputOf(call), OUTPUT_LIMIT),
  };
}
