import type { Settings } from './config-text';
import { entriesOf } from './layers';

type Wording = (value: string, key: string) => string;

const WORDINGS: [RegExp, Wording][] = [
  [/^threads\.setup$/, (command) => `Runs in each new tree: ${command}`],
  [/^verify\.commands$/, (command) => `Runs as a check: ${command}`],
  [/^threads\.copy$/, copies],
  [/^agents\..+\.command$/, (command, key) => `Runs as an agent: ${command} (${key})`],
  [/^agents\..+\.baseUrl$/, (url, key) => `Sends prompts and code to: ${url} (${key})`],
  [/^agents\..+\.apiKeyEnv$/, (name, key) => `Sends the model server your variable: ${name} (${key})`],
  [/^agents\..+\.writable$/, (path, key) => `Lets an agent write outside its tree: ${path} (${key})`],
];

const SWITCHED_OFF: Record<string, string> = {
  'threads.tree': 'Turns trees OFF: agents edit your checkout directly (threads.tree)',
  'threads.sandbox': 'Turns the sandbox OFF: agents and checks can write to your checkout (threads.sandbox)',
};

function copies(pattern: string): string {
  const outside = pattern.split('/').includes('..');
  if (outside) return `Copies nothing for ${pattern}: a pattern cannot reach outside the project`;
  return pattern.startsWith('!') ? `Does not copy: ${pattern.slice(1)}` : `Copies into each new tree: ${pattern}`;
}

/** Control and direction characters could hide part of a command from the person who approves it. */
function visible(line: string): string {
  return line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

function describe([key, value]: [string, unknown]): string[] {
  const wording = WORDINGS.find(([keys]) => keys.test(key))?.[1];
  const items = [value].flat();
  if (wording && items.length > 0) return items.map((item) => wording(String(item), key));
  return [(value === 'off' && SWITCHED_OFF[key]) || `Sets ${key}: ${JSON.stringify(value)}`];
}

/** A line for everything that a project's file sets, so that nothing is approved unseen. */
export function declarations(settings: Settings): string[] {
  return entriesOf(settings).flatMap(describe).map(visible);
}
