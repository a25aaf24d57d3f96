import { OffshootError } from '../protocol/errors';
import type { ToolItem } from '../protocol/transcript';
import { randomId } from '../system/files';
import type { AgentContext, RunHost, RunOutcome, RunRequest } from './agent';
import { commandFailure, type Commands } from './commands';
import { Stream } from './stream';
import { clip, PlainStream } from './text';

export function refuseShellInPlan({ mode }: AgentContext['choice']): void {
  if (mode === 'plan')
    throw new OffshootError('BAD_REQUEST', 'Plan mode is read-only, so it runs no shell command. Choose another permission mode.');
}

/** The agent whose prompt is a command. Its output streams up to the limit, and then its end takes its place. */
export async function runShell(
  commands: Commands,
  { workplace, choice, config }: AgentContext,
  request: RunRequest,
  host: RunHost,
): Promise<RunOutcome> {
  refuseShellInPlan(choice);
  const { limits } = config;
  host.started({
    agent: 'shell',
    agentVersion: null,
    model: null,
    thinking: null,
    mode: choice.mode,
    modeRulesHash: null,
    systemPrompt: 'default',
    skills: [],
  });
  const item: ToolItem = {
    kind: 'tool',
    id: randomId(),
    title: clip(request.text, 2000),
    action: 'execute',
    status: 'running',
    paths: [],
    edits: [],
    text: '',
  };
  const stream = new Stream(host);
  const text = new PlainStream();
  let streamed = '';
  let room = limits.commandOutputBytes;
  const onOutput = (piece: string): void => {
    room -= Buffer.byteLength(piece);
    if (room < 0) return;
    const added = text.next(piece);
    streamed += added;
    stream.append(item.id, added);
  };

  stream.put(item);
  const result = await commands.run(workplace, request.text, { signal: host.signal, limits, onOutput });
  const leftOut = result.truncated ? `[Only the last ${limits.commandOutputBytes} bytes are kept (limits.commandOutputBytes).]\n` : '';
  const output = leftOut + result.output;
  if (output.startsWith(streamed)) stream.append(item.id, output.slice(streamed.length));
  stream.put({ ...item, status: result.outcome === 'passed' ? 'done' : 'failed', text: output });
  if (result.outcome === 'stopped') return { stopReason: 'cancelled', usage: {} };
  if (result.outcome !== 'passed') throw commandFailure(result, limits);
  return { stopReason: 'end_turn', usage: {} };
}
