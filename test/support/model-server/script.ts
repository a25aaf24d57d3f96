import { randomUUID } from 'node:crypto';

export interface Message {
  role: 'user' | 'assistant' | 'tool';
  text: string;
}

export interface Heard {
  model: string;
  system: string;
  messages: Message[];
  tools: { name: string; schema: any }[];
}

export interface Reply {
  text: string;
  thinking: string;
  call?: { id: string; name: string; input: object };
  fail?: number;
  pause?: boolean;
}

const TOOL_VERBS = ['read', 'write', 'edit', 'bash', 'verify', 'tool'];
/** What agents call their tools, and the arguments of those. */
const WRITE_TOOLS = ['write', 'Write', 'write_file'];
const SHELL_TOOLS = ['bash', 'Bash', 'run_shell_command', 'exec_command', 'shell_command'];
const FILLERS: Record<string, unknown> = { string: 'scripted', boolean: false, number: 60 };
const PATH_KEYS = ['path', 'file_path', 'filePath'];

const ownWords = (text: string) => text.replace(/<(transcript|system-reminder)>[^]*?<\/\1>/g, '').trim();
const directivesIn = (text: string) => [...ownWords(text).matchAll(/\[\[(\w+) ?([^]*?)\]\]/g)];
const scriptOf = (text: string) =>
  directivesIn(text)
    .map(([whole]) => whole)
    .join('');

/** The prompt being worked on. After Continue, that is the one that was cut off. */
function findPrompt(messages: Message[]) {
  const last = messages.findLastIndex(({ role, text }) => role === 'user' && ownWords(text));
  const text = messages[last]?.text ?? '';
  if (!text.includes('was cut off')) return last;
  const original = messages.findLastIndex(
    (each) => each.role === 'user' && !each.text.includes('was cut off') && scriptOf(each.text) === scriptOf(text),
  );
  return original < 0 ? last : original;
}

function toolCall(verb: string, argument: string, tools: Heard['tools']): { name: string; input: object } {
  const [path = '', first = '', second = ''] = argument.split(' | ');
  const offered = (names: string[], otherwise: string) => tools.find(({ name }) => names.includes(name)) ?? { name: otherwise, schema: {} };
  if (verb === 'read') return { name: 'read', input: { path } };
  if (verb === 'edit') return { name: 'edit', input: { path, edits: [{ oldText: first, newText: second }] } };
  if (verb === 'verify') return { name: 'verify_changes', input: {} };
  if (verb === 'tool') return { name: path, input: JSON.parse(first) };
  if (verb === 'write') {
    const { name, schema } = offered(WRITE_TOOLS, 'write');
    return { name, input: { [PATH_KEYS.find((key) => schema.properties?.[key]) ?? 'path']: path, content: first } };
  }
  const { name, schema } = offered(SHELL_TOOLS, 'bash');
  const required = Object.fromEntries((schema.required ?? []).map((key: string) => [key, FILLERS[schema.properties[key].type] ?? null]));
  return { name, input: { ...required, [schema.properties?.cmd ? 'cmd' : 'command']: argument } };
}

/** Chooses each reply from the request alone, since agents make side requests and retry. */
export class Script {
  private readonly paused = new Set<string>();

  reply({ model, messages, tools }: Heard): Reply {
    const reply: Reply = { text: '', thinking: '' };
    if (tools.length === 0) return { ...reply, text: 'Noted.' };
    const at = findPrompt(messages);
    const prompt = messages[at]?.text ?? '';
    let done = messages.slice(at).filter(({ role }) => role === 'tool').length;
    for (const [, verb, raw] of directivesIn(prompt)) {
      const argument = (verb === 'tool' ? raw : raw.replaceAll('\\n', '\n')).replaceAll('{model}', model);
      const isTool = TOOL_VERBS.includes(verb);
      if (done > 0) done -= Number(isTool);
      else if (isTool) return { ...reply, call: { id: `call_${randomUUID().slice(0, 8)}`, ...toolCall(verb, argument, tools) } };
      else if (verb === 'say') reply.text += argument;
      else if (verb === 'think') reply.thinking += argument;
      else if (verb === 'fail') reply.fail = Number(argument);
      else if (verb === 'pause') {
        reply.pause = !this.paused.has(scriptOf(prompt));
        this.paused.add(scriptOf(prompt));
      }
    }
    return { ...reply, text: reply.text || (reply.pause ? 'Working.' : 'Done.') };
  }
}
