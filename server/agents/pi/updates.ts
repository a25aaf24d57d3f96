import type { SessionUpdate, ToolCall, ToolCallContent } from '@agentclientprotocol/sdk/unstable';
import { contentText } from '@earendil-works/pi-ai';
import type { AgentSessionEvent, AgentToolResult } from '@earendil-works/pi-coding-agent';

function describeCall(name: string, args: Record<string, unknown> | undefined): Omit<ToolCall, 'toolCallId'> {
  const path = String(args?.path ?? '.');
  const locations = [{ path }];
  const calls: Record<string, Omit<ToolCall, 'toolCallId'>> = {
    read: { kind: 'read', title: `Read ${path}`, locations },
    ls: { kind: 'search', title: `List ${path}` },
    grep: { kind: 'search', title: `Search for ${args?.pattern}` },
    find: { kind: 'search', title: `Find ${args?.pattern}` },
    write: { kind: 'edit', title: `Write ${path}`, locations },
    edit: { kind: 'edit', title: `Edit ${path}`, locations },
    bash: { kind: 'execute', title: String(args?.command), rawInput: { command: args?.command } },
    verify_changes: { kind: 'execute', title: "Run the project's checks" },
  };
  return calls[name] ?? { title: name };
}

function output(result: Partial<AgentToolResult<unknown>> | undefined): ToolCallContent[] {
  return [{ type: 'content', content: { type: 'text', text: contentText(result?.content ?? []) } }];
}

/** One of pi's events in the protocol's words, if it has any. */
export function toUpdate(event: AgentSessionEvent): SessionUpdate | undefined {
  switch (event.type) {
    case 'message_update': {
      const step = event.assistantMessageEvent;
      if (step.type !== 'text_delta' && step.type !== 'thinking_delta') return undefined;
      return {
        sessionUpdate: step.type === 'text_delta' ? 'agent_message_chunk' : 'agent_thought_chunk',
        content: { type: 'text', text: step.delta },
      };
    }
    case 'tool_execution_start':
      return {
        sessionUpdate: 'tool_call',
        toolCallId: event.toolCallId,
        status: 'in_progress',
        ...describeCall(event.toolName, event.args),
      };
    case 'tool_execution_update':
      return { sessionUpdate: 'tool_call_update', toolCallId: event.toolCallId, content: output(event.partialResult) };
    case 'tool_execution_end':
      return {
        sessionUpdate: 'tool_call_update',
        toolCallId: event.toolCallId,
        status: event.isError ? 'failed' : 'completed',
        content: output(event.result),
      };
    case 'auto_retry_start':
      return {
        sessionUpdate: 'notice',
        severity: 'warning',
        title: `The model failed (${event.errorMessage}). Retry ${event.attempt} of ${event.maxAttempts}.`,
      };
    case 'compaction_end':
      return event.result && { sessionUpdate: 'notice', severity: 'info', title: 'The earlier conversation was summarised, to make room.' };
    default:
      return undefined;
  }
}
