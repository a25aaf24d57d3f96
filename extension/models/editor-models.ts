import * as vscode from 'vscode';
import type { EditorChat, EditorChatPart } from '../../server/protocol/agents';
import type { ChatRelay } from '../../server/protocol/connection';
import { OffshootError } from '../../server/protocol/errors';
import type { Connection } from '../backend/connection';

type MessagePart = vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart | vscode.LanguageModelToolResultPart;

/** Two vendors may offer the same model. */
const idOf = ({ vendor, id }: vscode.LanguageModelChat): string => `${vendor}/${id}`;

function toMessagePart(part: EditorChatPart): MessagePart {
  switch (part.type) {
    case 'text':
      return new vscode.LanguageModelTextPart(part.text);
    case 'toolCall':
      return new vscode.LanguageModelToolCallPart(part.id, part.name, part.input);
    case 'toolResult':
      return new vscode.LanguageModelToolResultPart(part.id, [new vscode.LanguageModelTextPart(part.text)]);
  }
}

function toMessage({ role, parts }: EditorChat['messages'][number]): vscode.LanguageModelChatMessage {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  return new vscode.LanguageModelChatMessage(role === 'user' ? User : Assistant, parts.map(toMessagePart));
}

/** Carries the bundled agent's requests to the editor's language models. */
export const relayChat: ChatRelay = async (chat, onPart, signal) => {
  const model = (await vscode.lm.selectChatModels()).find((candidate) => idOf(candidate) === chat.model);
  if (!model) throw new OffshootError('NO_MODEL', `The editor no longer offers the model ${chat.model}. Choose another one.`);
  const cancellation = new vscode.CancellationTokenSource();
  signal.addEventListener('abort', () => cancellation.cancel());
  try {
    signal.throwIfAborted();
    const options = { tools: chat.tools, justification: "Offshoot's agent uses this model to work on your prompt." };
    const { stream } = await model.sendRequest(chat.messages.map(toMessage), options, cancellation.token);
    for await (const part of stream) {
      if (part instanceof vscode.LanguageModelTextPart) onPart({ type: 'text', text: part.value });
      if (part instanceof vscode.LanguageModelToolCallPart)
        onPart({ type: 'toolCall', id: part.callId, name: part.name, input: part.input });
    }
  } finally {
    cancellation.dispose();
  }
};

export function reportEditorModels(connection: Connection, log: vscode.LogOutputChannel): vscode.Disposable {
  let reported = '[]';
  const report = (): void => {
    vscode.lm.selectChatModels().then(
      (models) => {
        const editorModels = models.map((model) => ({ id: idOf(model), name: model.name, maxInputTokens: model.maxInputTokens }));
        if (JSON.stringify(editorModels) !== reported) connection.tell({ editorModels });
        reported = JSON.stringify(editorModels);
      },
      (error: Error) => log.warn(`The editor's models could not be listed: ${error.message}`),
    );
  };
  // Listing them activates their providers, so it waits until Offshoot is in use.
  const first = connection.onDidConnect(() => {
    first.dispose();
    listeners.push(vscode.lm.onDidChangeChatModels(report));
    report();
  });
  const listeners = [first];
  return new vscode.Disposable(() => listeners.forEach((listener) => listener.dispose()));
}
