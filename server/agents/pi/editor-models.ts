import type { AgentContext } from '@agentclientprotocol/sdk/unstable';
import {
  contentText,
  createAssistantMessageEventStream,
  getCurrentSystemPrompt,
  getCurrentTools,
  type Api,
  type AssistantMessage,
  type AssistantMessageEventStream,
  type Message,
  type Model,
  type ToolCall,
} from '@earendil-works/pi-ai';
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EditorChat, EditorChatPart } from '../../protocol/agents';
import { METHODS, type ChatPart, type ChatRequest } from './wire';

export const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

const listeners = new Map<string, (part: EditorChatPart) => void>();

export function deliverChatPart({ id, part }: ChatPart): void {
  listeners.get(id)?.(part);
}

/** The editor's models take no system role, and want a result for every call, which a run that was cut off lacks. */
function toChat(model: string, history: Message[]): EditorChat {
  const results = new Map(
    history.flatMap((message) => (message.role === 'toolResult' ? [[message.toolCallId, contentText(message.content)]] : [])),
  );
  const said = (text: string): EditorChatPart[] => (text ? [{ type: 'text', text }] : []);
  const messages = history.flatMap((message): EditorChat['messages'] => {
    if (message.role === 'user') return [{ role: 'user', parts: said(contentText(message.content)) }];
    if (message.role !== 'assistant') return [];
    const calls = message.content.filter((part) => part.type === 'toolCall');
    const asked = calls.map(({ id, name, arguments: input }): EditorChatPart => ({ type: 'toolCall', id, name, input }));
    return [
      { role: 'assistant', parts: [...said(contentText(message.content)), ...asked] },
      {
        role: 'user',
        parts: calls.map(({ id }) => ({ type: 'toolResult', id, text: results.get(id) ?? 'The run was cut off before this finished.' })),
      },
    ];
  });
  return {
    model,
    messages: [{ role: 'user' as const, parts: said(getCurrentSystemPrompt(history)) }, ...messages].filter(
      ({ parts }) => parts.length > 0,
    ),
    tools: getCurrentTools(history).map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters })),
  };
}

/** One reply of an editor's model, relayed by the backend from the window that asked. */
export function streamFromEditor(
  client: AgentContext,
  model: Model<Api>,
  history: Message[],
  signal?: AbortSignal,
): AssistantMessageEventStream {
  const stream = createAssistantMessageEventStream();
  const usage = { ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 } };
  const partial: AssistantMessage = {
    role: 'assistant',
    content: [],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage,
    stopReason: 'pending',
    timestamp: Date.now(),
  };
  const at = (): { contentIndex: number; partial: AssistantMessage } => ({ contentIndex: partial.content.length - 1, partial });
  const endText = (): void => {
    const last = partial.content.at(-1);
    if (last?.type === 'text') stream.push({ type: 'text_end', content: last.text, ...at() });
  };
  const take = (part: EditorChatPart): void => {
    const last = partial.content.at(-1);
    if (part.type === 'text') {
      if (last?.type === 'text') last.text += part.text;
      else {
        partial.content.push({ ...part });
        stream.push({ type: 'text_start', ...at() });
      }
      stream.push({ type: 'text_delta', delta: part.text, ...at() });
    } else if (part.type === 'toolCall') {
      const toolCall: ToolCall = { type: 'toolCall', id: part.id, name: part.name, arguments: part.input as ToolCall['arguments'] };
      endText();
      partial.content.push(toolCall);
      stream.push({ type: 'toolcall_start', ...at() });
      stream.push({ type: 'toolcall_end', toolCall, ...at() });
    }
  };

  const id = randomUUID();
  const relay = async (): Promise<void> => {
    listeners.set(id, take);
    stream.push({ type: 'start', partial });
    try {
      await client.request<object, ChatRequest>(
        METHODS.chat,
        { id, chat: toChat(model.id, history) },
        { cancellationSignal: signal, stopWaitingOnCancel: true },
      );
      await nextTurn(); // the answer overtakes the last parts
      endText();
      const reason = partial.content.some(({ type }) => type === 'toolCall') ? 'toolUse' : 'stop';
      stream.push({ type: 'done', reason, message: { ...partial, stopReason: reason } });
    } catch (error) {
      const reason = signal?.aborted ? 'aborted' : 'error';
      stream.push({ type: 'error', reason, error: { ...partial, stopReason: reason, errorMessage: (error as Error).message } });
    }
    listeners.delete(id);
    stream.end();
  };
  void relay();
  return stream;
}
