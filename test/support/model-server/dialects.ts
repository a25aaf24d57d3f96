import type { Heard, Message, Reply } from './script';

/** One provider's wire format. */
interface Dialect {
  read(body: any, url: string): Heard;
  /** A pause falls between `first` and `last`. */
  stream(reply: Reply, model: string): { first: object[]; last: object[] };
  whole(text: string): object;
  end?: string;
}

export const TOKENS = { input: 100, output: 20 };

const textOf = (content: any): string =>
  typeof content === 'string' ? content : (content ?? []).map((part: any) => part.text ?? '').join('\n');
const words = (text: string) => text.match(/\s*\S+\s*/g) ?? [];
const isSystem = ({ role }: any) => role === 'system' || role === 'developer';
const systemOf = (messages: any[]) =>
  messages
    .filter(isSystem)
    .map(({ content }) => textOf(content))
    .join('\n');

const chatUsage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output, total_tokens: TOKENS.input + TOKENS.output };
const chat: Dialect = {
  read: ({ model, messages, tools = [] }) => ({
    model,
    system: systemOf(messages),
    messages: messages.filter((message: any) => !isSystem(message)).map(({ role, content }: any) => ({ role, text: textOf(content) })),
    tools: tools.map((tool: any) => ({ name: tool.function.name, schema: tool.function.parameters })),
  }),
  stream({ text, thinking, call }, model) {
    const chunk = (delta: object, finish: string | null = null) => ({
      id: 'c',
      object: 'chat.completion.chunk',
      model,
      choices: [{ index: 0, delta, finish_reason: finish }],
    });
    const calls = call
      ? [{ index: 0, id: call.id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.input) } }]
      : [];
    return {
      first: [
        chunk({ role: 'assistant' }),
        ...words(thinking).map((word) => chunk({ reasoning_content: word })),
        ...words(text).map((content) => chunk({ content })),
      ],
      last: [...calls.map((each) => chunk({ tool_calls: [each] })), { ...chunk({}, call ? 'tool_calls' : 'stop'), usage: chatUsage }],
    };
  },
  whole: (content) => ({
    id: 'c',
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage: chatUsage,
  }),
  end: 'data: [DONE]\n\n',
};

const plainUsage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
const anthropic: Dialect = {
  read: ({ model, system, messages, tools = [] }) => ({
    model,
    system: textOf(system) + systemOf(messages),
    messages: messages
      .filter((message: any) => !isSystem(message))
      .flatMap(({ role, content }: any): Message[] => {
        const results = typeof content === 'string' ? [] : content.filter((part: any) => part.type === 'tool_result');
        return results.length > 0
          ? results.map((part: any) => ({ role: 'tool', text: textOf(part.content) }))
          : [{ role, text: textOf(content) }];
      }),
    tools: tools.map((tool: any) => ({ name: tool.name, schema: tool.input_schema ?? {} })),
  }),
  stream({ text, call }, model) {
    const block = (index: number, start: object, delta: object) => [
      { type: 'content_block_start', index, content_block: start },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ];
    const use =
      call &&
      block(text ? 1 : 0, { type: 'tool_use', ...call, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(call.input) });
    const message = {
      id: `msg_${Math.random().toString(36).slice(2)}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [],
      usage: plainUsage,
    };
    return {
      first: [{ type: 'message_start', message }, ...(text ? block(0, { type: 'text', text: '' }, { type: 'text_delta', text }) : [])],
      last: [
        ...(use ?? []),
        { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: plainUsage },
        { type: 'message_stop' },
      ],
    };
  },
  whole: (text) => ({
    id: 'msg',
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text }],
    stop_reason: 'end_turn',
    usage: plainUsage,
  }),
};

const responses: Dialect = {
  read: ({ model, instructions = '', input, tools = [] }) => ({
    model,
    system: instructions + systemOf(input),
    messages: input.flatMap((item: any): Message[] => {
      if (item.type?.endsWith('call_output')) return [{ role: 'tool', text: textOf(item.output) }];
      return item.role && !isSystem(item) ? [{ role: item.role, text: textOf(item.content) }] : [];
    }),
    tools: [...tools, ...input.flatMap((item: any) => item.tools ?? [])].map((tool: any) => ({
      name: tool.name ?? tool.type,
      schema: tool.parameters ?? {},
    })),
  }),
  stream({ text, call }) {
    const id = Math.random().toString(36).slice(2);
    const item = call
      ? { type: 'function_call', id: `fc_${id}`, call_id: call.id, name: call.name, arguments: JSON.stringify(call.input) }
      : { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] };
    const usage = { ...plainUsage, total_tokens: chatUsage.total_tokens };
    return {
      first: [
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.added', output_index: 0, item: call ? item : { ...item, content: [] } },
        ...(call ? [] : [{ type: 'response.output_text.delta', item_id: item.id, output_index: 0, content_index: 0, delta: text }]),
      ],
      last: [
        { type: 'response.output_item.done', output_index: 0, item },
        { type: 'response.completed', response: { id, status: 'completed', output: [item], usage } },
      ],
    };
  },
  whole: (text) => ({
    id: 'r',
    status: 'completed',
    output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }],
  }),
};

const candidate = (parts: object[]) => ({
  candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
  usageMetadata: { promptTokenCount: TOKENS.input, candidatesTokenCount: TOKENS.output, totalTokenCount: chatUsage.total_tokens },
});
const gemini: Dialect = {
  read: ({ systemInstruction, contents, tools = [] }, url) => ({
    model: /models\/([^:]+)/.exec(url)![1],
    system: textOf(systemInstruction?.parts),
    messages: contents.map(({ role, parts }: any): Message => {
      const result = parts.find((part: any) => part.functionResponse);
      return result
        ? { role: 'tool', text: JSON.stringify(result.functionResponse.response) }
        : { role: role === 'model' ? 'assistant' : 'user', text: textOf(parts) };
    }),
    tools: tools
      .flatMap((tool: any) => tool.functionDeclarations ?? [])
      .map((tool: any) => ({ name: tool.name, schema: tool.parametersJsonSchema ?? {} })),
  }),
  stream: ({ text, call }) => ({
    first: [],
    last: [candidate([call ? { functionCall: { name: call.name, args: call.input } } : { text }])],
  }),
  whole: (text) => candidate([{ text }]),
};

const ROUTES: [RegExp, Dialect][] = [
  [/\/chat\/completions$/, chat],
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/generateContent/i, gemini],
];

export const dialectFor = (url: string) => ROUTES.find(([route]) => route.test(url))?.[1];
