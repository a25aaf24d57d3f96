const ZERO_WIDTH_SPACE = '\u200b';

/** For labels, in which `$(name)` would turn into an icon. */
export function asLabel(text: string): string {
  return text.replaceAll('$(', `$${ZERO_WIDTH_SPACE}(`).replace(/\s+/g, ' ');
}

/** For notifications, progress and input prompts, in which `[text](command:…)` would turn into a link. */
export function asMessage(text: string): string {
  return text.replaceAll('](', `]${ZERO_WIDTH_SPACE}(`);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Lines for a dialog, cut to what a dialog can show. */
export function listed(lines: string[], most = 12): string {
  const shown = lines.length > most ? [...lines.slice(0, most - 1), `and ${lines.length - most + 1} more`] : lines;
  return shown.join('\n');
}

export function moment(iso: string): string {
  const date = new Date(iso);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: 'short' } : { dateStyle: 'medium', timeStyle: 'short' });
}

export function shortened(text: string, most: number): string {
  const characters = [...text.replace(/\s+/g, ' ')];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

/** A title inside a sentence. A notification shows only its first line until it is opened. */
export function quoted(title: string): string {
  return `"${shortened(title, 40)}"`;
}
