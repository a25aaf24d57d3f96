import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import {
  createBashToolDefinition,
  createEditToolDefinition,
  createLsToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
  defineTool,
  detectSupportedImageMimeTypeFromFile,
  type ToolDefinition,
} from '@earendil-works/pi-coding-agent';
import { access, mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Type, type TSchema } from 'typebox';
import { isInside, readTextIfPresent, statIfPresent } from '../../system/files';
import { destination, isWorkingFile, shownPath } from '../paths';
import { SHELL_ENV } from './environment';
import { searchTools } from './search';

/** What the tools need from the backend. */
export interface ToolHost {
  root: string;
  cwd: string;
  /** Folders outside the tree that may be read: those of the user's skills. */
  readable(): string[];
  /** Throws unless the mode or the user allows it. */
  permit(call: ToolCallUpdate): Promise<void>;
  staged(path: string): Promise<string | undefined>;
  verify(signal?: AbortSignal): Promise<string>;
}

export const READ_ONLY_TOOLS = ['read', 'ls', 'grep', 'find'];

function outside(root: string, path: string): Error {
  return new Error(`${path} is not a working file of this thread's tree, so it was left alone. Work only on the files under ${root}.`);
}

function readablePath({ root, readable }: ToolHost, path: string): string {
  const real = destination(path);
  if ([root, ...readable()].some((folder) => isInside(destination(folder), real))) return real;
  throw outside(root, path);
}

function writablePath({ root }: ToolHost, path: string): string {
  if (isWorkingFile(root, path)) return destination(path);
  throw outside(root, path);
}

/** Asks with the very text that would be written. */
async function writeOnceAllowed(host: ToolHost, toolCallId: string, path: string, newText: string): Promise<void> {
  const target = writablePath(host, path);
  const oldText = readTextIfPresent(target);
  await host.permit({ toolCallId, content: [{ type: 'diff', path: target, oldText, newText }] });
  if (writablePath(host, path) !== target || readTextIfPresent(target) !== oldText)
    throw new Error(`${path} changed in the meantime. Read it again.`);
  await mkdir(dirname(target), { recursive: true });
  await writeFile(target, newText);
}

/** Makes the tool anew for each call, since pi does not tell a tool's operations which call they serve. One question is asked at a time. */
function perCall<P extends TSchema, D, S>(make: (toolCallId: string) => ToolDefinition<P, D, S>): ToolDefinition {
  return defineTool<P, D, S>({ ...make(''), executionMode: 'sequential', execute: (id, ...rest) => make(id).execute(id, ...rest) });
}

function readTool(host: ToolHost): ToolDefinition {
  const make = (onRead?: (path: string) => void): ReturnType<typeof createReadToolDefinition> =>
    createReadToolDefinition(host.cwd, {
      autoResizeImages: false,
      operations: {
        access: async (path) => access(readablePath(host, path)),
        detectImageMimeType: detectSupportedImageMimeTypeFromFile,
        readFile: async (path) => (onRead?.(readablePath(host, path)), readFile(path)),
      },
    });
  return defineTool({
    ...make(),
    async execute(...call) {
      let read = '';
      const result = await make((path) => (read = path)).execute(...call);
      const root = destination(host.root);
      const status = isInside(root, read) && (await host.staged(shownPath(root, read)));
      if (!status) return result;
      const [first, ...rest] = result.content;
      const note = `[staged: ${status} in this thread's changeset, not yet in the user's checkout]\n`;
      return { ...result, content: first?.type === 'text' ? [{ ...first, text: note + first.text }, ...rest] : result.content };
    },
  });
}

function bashTool(host: ToolHost): ToolDefinition {
  const bash = createBashToolDefinition(host.cwd, {
    exposeSessionEnvironment: false,
    spawnHook: (context) => ({ ...context, env: SHELL_ENV }),
  });
  return defineTool({
    ...bash,
    executionMode: 'sequential',
    async execute(toolCallId, ...rest) {
      await host.permit({ toolCallId });
      return bash.execute(toolCallId, ...rest);
    },
  });
}

/** The checks run code that the agent may have written, so they are asked about like any command. */
function verifyTool(host: ToolHost): ToolDefinition {
  return defineTool({
    name: 'verify_changes',
    label: 'verify_changes',
    description: "Run the project's own checks (its tests, linter or build) on the files as they are now, and get their report.",
    promptSnippet: "Run the project's checks on your changes",
    parameters: Type.Object({}),
    executionMode: 'sequential',
    async execute(toolCallId, _input, signal) {
      await host.permit({ toolCallId });
      return { content: [{ type: 'text', text: await host.verify(signal) }], details: undefined };
    },
  });
}

/** pi's tools, kept inside the tree. */
export function createTools(host: ToolHost): ToolDefinition[] {
  const { cwd } = host;
  const writer =
    (id: string) =>
    (path: string, text: string): Promise<void> =>
      writeOnceAllowed(host, id, path, text);
  const exists = (path: string): boolean => statIfPresent(readablePath(host, path)) !== undefined;
  return [
    readTool(host),
    defineTool(createLsToolDefinition(cwd, { operations: { exists, stat, readdir: async (path) => readdir(readablePath(host, path)) } })),
    ...searchTools(cwd, (path) => readablePath(host, path)),
    perCall((id) => createWriteToolDefinition(cwd, { operations: { mkdir: async () => undefined, writeFile: writer(id) } })),
    perCall((id) =>
      createEditToolDefinition(cwd, {
        operations: { access: async () => undefined, readFile: async (path) => readFile(writablePath(host, path)), writeFile: writer(id) },
      }),
    ),
    bashTool(host),
    verifyTool(host),
  ];
}
