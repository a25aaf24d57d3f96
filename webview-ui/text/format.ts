import prettyBytes from 'pretty-bytes';
import type { Usage } from '../../server/protocol/agents';
import type { Size } from '../../server/protocol/projects';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function listed(names: string[], most = 3): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** The parts that are there, on one line. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function duration(ms: number): string {
  if (ms < 950) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function moment(at: string): string {
  return dateAndTime.format(new Date(at));
}

export function size({ bytes, atLeast }: Pick<Size, 'bytes' | 'atLeast'>): string {
  return (atLeast ? 'at least ' : '') + prettyBytes(bytes, { binary: true });
}

export function whyAtLeast({ atLeast, cutShort, why }: Size): string {
  return atLeast ? `${count(cutShort, 'count')} cut short${why ? `: ${why}` : ''}` : '';
}

export function tokens({ inputTokens = 0, outputTokens = 0 }: Usage): string {
  return inputTokens + outputTokens > 0 ? `${compact.format(inputTokens)} in, ${compact.format(outputTokens)} out` : '';
}

export function cost({ cost: spent }: Usage): string {
  if (!spent?.amount) return '';
  const amount = spent.amount.toFixed(spent.amount < 0.1 ? 4 : 2);
  return spent.currency === 'USD' ? `$${amount}` : `${amount} ${spent.currency}`;
}

export function contextUse({ contextUsed, contextSize }: Usage): string {
  return contextUsed && contextSize ? `${Math.ceil((100 * contextUsed) / contextSize)}% of context` : '';
}

/** Control characters and reordering marks could hide part of a command or a diff, so each is shown as a symbol. */
export function printable(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n\r]|\r(?!\n|$)/gu, (control) => (control < ' ' ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : '\uFFFD'))
    .replace(/[\u202A-\u202E\u2066-\u2069]/g, (mark) => `[U+${mark.charCodeAt(0).toString(16).toUpperCase()}]`);
}
