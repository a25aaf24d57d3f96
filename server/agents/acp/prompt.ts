import type { ContentBlock } from '@agentclientprotocol/sdk/unstable';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Attachment } from '../../protocol/threads';
import type { RunRequest } from '../agent';
import { clip } from '../text';

const TRANSCRIPT_LIMIT = 200_000;

export const PLAN_BRIEF = 'This request is in plan mode, which is read-only: change no file, and answer with what you would do.';

export function seedBrief(transcript: string): string {
  const told = 'You are taking over a conversation. This is what was said and done so far; do not do it again.';
  return `${told}\n<transcript>\n${clip(transcript, TRANSCRIPT_LIMIT)}\n</transcript>`;
}

export function movedBrief(from: string, to: string): string {
  return `This conversation was forked, and you moved: your working directory is now ${to}. Earlier paths under ${from} are another thread's; do not use them.`;
}

export function instructionsBrief(text: string): string {
  return `Follow these instructions for the whole conversation:\n<instructions>\n${text}\n</instructions>`;
}

function attached({ path, selection }: Attachment): ContentBlock {
  if (!selection) return { type: 'resource_link', name: basename(path), uri: pathToFileURL(path).href };
  return {
    type: 'text',
    text: `\n<selection file="${path}" lines="${selection.startLine}-${selection.endLine}">\n${selection.text}\n</selection>`,
  };
}

/** `briefs` are what Offshoot itself tells the agent. They go first, unless a slash command has to. */
export function composePrompt({ text, attachments, notices, resume }: RunRequest, briefs: string[], isCommand: boolean): ContentBlock[] {
  const told = [...briefs, ...notices].map((brief): ContentBlock => ({
    type: 'text',
    text: `${brief}\n\n`,
    annotations: { audience: ['assistant'] },
  }));
  const resumed = `Your last run was cut off. Check what is already done, then finish this request:\n<request>\n${text}\n</request>`;
  const own: ContentBlock[] = [{ type: 'text', text: resume ? resumed : text }, ...attachments.map(attached)];
  return isCommand && !resume ? [...own, ...told] : [...told, ...own];
}
