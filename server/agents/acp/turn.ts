import type {
  ContentChunk,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk/unstable';
import type { Output, RemarkItem, TextItem } from '../../protocol/transcript';
import { randomId } from '../../system/files';
import type { AgentContext, RunHost } from '../agent';
import { isWorkingFile } from '../paths';
import { Stream } from '../stream';
import { clip, PlainStream } from '../text';
import { verdict } from './permissions';
import { commandOf, merged, pathsOf, textOf, toolItem } from './tool-calls';

const LIMITS = { text: 4 * 2 ** 20, items: 10_000, output: 64 * 2 ** 20 };
const TOOL_REFRESH_MS = 400;
const SILENCE_MINUTES = 3;
const GEMINI_MODE_NOTE = '[MODE_UPDATE] ';
/** The narrowest yes comes first, since a window offers the first as the default. */
const OPTION_ORDER = ['allow_once', 'allow_always', 'reject_once', 'reject_always'];
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

interface Tool {
  id: string;
  call: ToolCallUpdate;
  refresh?: NodeJS.Timeout;
}

/** Turns what an agent sends during one run into the thread's items, within bounds. */
export class Turn {
  private readonly stream = new Stream({ output: (output) => this.emit(output) });
  private readonly run = randomId();
  private readonly tools = new Map<string, Tool>();
  private readonly used = { text: 0, items: 0, output: 0 };
  private message?: { id: string; key: string; text: PlainStream };
  private silence?: NodeJS.Timeout;
  private asking = 0;
  private ended = false;

  constructor(
    readonly context: AgentContext,
    readonly host: RunHost,
    private readonly events: { answered(): void; flooded(): void },
  ) {
    this.expectSound();
  }

  remark(level: RemarkItem['level'], text: string): void {
    this.message = undefined;
    this.stream.put({ kind: 'remark', id: this.newId(), level, text: clip(text, 2000) });
  }

  take(update: SessionUpdate): void {
    this.expectSound();
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.say('text', update);
      case 'agent_thought_chunk':
        return this.say('thinking', update);
      case 'tool_call':
      case 'tool_call_update':
        return void this.noteTool(update);
      case 'plan': {
        const steps = update.entries.slice(0, 200).map(({ content, status }) => ({ text: clip(content, 1000), status }));
        return this.stream.put({ kind: 'plan', id: `${this.run}-plan`, steps });
      }
      case 'notice':
        return this.remark(update.severity === 'info' ? 'info' : 'warning', [update.title, update.description].filter(Boolean).join(' '));
    }
  }

  /** Answers by the mode's rules, and asks the user where they say so. */
  async permit({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (this.host.signal.aborted) return CANCELLED;
    const { workplace, choice } = this.context;
    const { id, call } = this.noteTool(toolCall, true);
    const paths = pathsOf(call, workplace.cwd);
    const ruling = verdict(
      choice.mode,
      call.kind ?? 'other',
      paths.length > 0 && paths.every((path) => isWorkingFile(workplace.root, path)),
    );
    const byKind = (...kinds: string[]): string | undefined =>
      kinds.map((kind) => options.find((option) => option.kind === kind)).find(Boolean)?.optionId;
    const { title, edits } = toolItem(id, call, workplace);

    let optionId = ruling === 'allow' ? byKind('allow_once', 'allow_always') : undefined;
    if (ruling === 'deny') this.remark('info', `Refused, because plan mode is read-only: ${title}`);
    if (ruling === 'ask') {
      const offered = options
        .toSorted((a, b) => OPTION_ORDER.indexOf(a.kind) - OPTION_ORDER.indexOf(b.kind))
        .map((option) => ({ id: option.optionId, name: clip(option.name, 200), allows: option.kind.startsWith('allow') }));
      this.asking++;
      optionId =
        (await this.host.ask({ title, command: commandOf(call), edits, options: offered }).finally(() => this.asking--)) ?? undefined;
      this.expectSound();
    }
    optionId ??= byKind('reject_once');
    return optionId === undefined || this.host.signal.aborted ? CANCELLED : { outcome: { outcome: 'selected', optionId } };
  }

  /** No tool is left running. */
  end(): void {
    for (const tool of this.tools.values()) {
      if (tool.call.status !== 'completed' && tool.call.status !== 'failed') tool.call = { ...tool.call, status: 'failed' };
      else if (!tool.refresh) continue;
      this.show(tool);
    }
    this.stream.flush();
    clearTimeout(this.silence);
    this.ended = true;
  }

  private say(kind: TextItem['kind'], { content, messageId }: ContentChunk): void {
    const piece = textOf(content);
    if (!piece || piece.startsWith(GEMINI_MODE_NOTE) || !this.spend('text', piece.length)) return;
    this.events.answered();
    const key = `${kind} ${messageId ?? ''}`;
    if (this.message?.key === key) return this.stream.append(this.message.id, this.message.text.next(piece));
    this.message = { id: this.newId(), key, text: new PlainStream() };
    this.stream.put({ kind, id: this.message.id, text: this.message.text.next(piece) });
  }

  private noteTool(update: ToolCallUpdate, atOnce = false): Tool {
    this.events.answered();
    const known = this.tools.get(update.toolCallId);
    const tool = known ?? { id: this.newId(), call: update };
    const { status } = tool.call;
    tool.call = merged(known?.call, update);
    if (!known) this.message = undefined;
    this.tools.set(update.toolCallId, tool);
    if (atOnce || !known || status !== tool.call.status) this.show(tool);
    else tool.refresh ??= setTimeout(() => this.show(tool), TOOL_REFRESH_MS);
    return tool;
  }

  private show(tool: Tool): void {
    clearTimeout(tool.refresh);
    tool.refresh = undefined;
    this.stream.put(toolItem(tool.id, tool.call, this.context.workplace));
  }

  private newId(): string {
    this.spend('items', 1);
    return `${this.run}-${this.used.items}`;
  }

  private emit(output: Output): void {
    if (!this.ended && this.used.items <= LIMITS.items && this.spend('output', JSON.stringify(output).length)) this.host.output(output);
  }

  private spend(what: keyof typeof LIMITS, amount: number): boolean {
    this.used[what] += amount;
    if (this.used[what] <= LIMITS[what]) return true;
    this.events.flooded();
    return false;
  }

  /** A slow model looks like a hung agent, so silence is pointed out and the choice is the user's. */
  private expectSound(): void {
    if (this.ended) return;
    clearTimeout(this.silence);
    this.silence = setTimeout(() => {
      if (this.asking === 0)
        this.remark('warning', `The agent has sent nothing for ${SILENCE_MINUTES} minutes. If it hangs, Stop ends it and keeps the files.`);
    }, SILENCE_MINUTES * 60_000);
  }
}
