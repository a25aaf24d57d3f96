import { InvalidArgumentError, Option } from 'commander';
import { PERMISSION_MODES } from '../protocol/agents';
import { ALLOWABLE_CODES, type AllowableCode } from '../protocol/errors';

export const THREAD_ID = "a thread's id, or its start";

export interface Guards {
  allow?: AllowableCode[];
}

export function wholeNumber(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}${most === Infinity ? '' : ` to ${most}`}.`);
  };
}

/** An unset shell variable must not come to mean "the default" or "every thread". */
export function notEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export function fileOption(description: string): Option {
  return new Option('--file <paths...>', description).argParser((path: string, earlier: string[] = []) => [...earlier, notEmpty(path)]);
}

export function promptOption(description: string): Option {
  return new Option('--prompt <n>', description).argParser(wholeNumber(1));
}

export function allowOption(): Option {
  const description = `go ahead despite this refusal: ${ALLOWABLE_CODES.join(', ')} (repeatable)`;
  return new Option('--allow <code>', description).argParser((text: string, earlier: string[] = []) => {
    const codes = text.split(',');
    if (codes.every((code) => ALLOWABLE_CODES.includes(code as AllowableCode))) return [...earlier, ...codes];
    throw new InvalidArgumentError(`Only ${ALLOWABLE_CODES.join(', ')} can be allowed.`);
  });
}

export function modeOption(): Option {
  return new Option('--mode <mode>', 'what the agent may do without asking').choices(PERMISSION_MODES);
}

export function changesetOption(): Option {
  return new Option('--changeset <policy>', 'auto: land if the checks pass; keep (the default): never land').choices(['auto', 'keep']);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  offshoot ${line}`).join('\n')}`;
}
