import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { Cli } from '../../server/cli/cli';
import { defineProgram } from '../../server/cli/program';
import { createApp } from '../../server/http/app';
import { Gateway } from '../../server/http/gateway';
import { DIST, ROOT } from '../support/dist';
import { read } from '../support/folders';

/** The code spans in the first column of a page's tables. */
const listedIn = (page: string) =>
  [...read(ROOT, page).matchAll(/^\| (`.*?) (?<!\\)\|(?!.*--- \|)/gm)].flatMap(([, cell]) =>
    [...cell!.matchAll(/`(.+?)`/g)].map(([, span]) => span!),
  );

describe('the reference', () => {
  test('has every command, with every option', () => {
    const program = new Command();
    defineProgram(program, new Cli(() => ({})));
    const usages = listedIn('docs/cli.md');
    const missingFrom = (command: Command, words: string[]): string[] => {
      const name = words.join(' ');
      const usage = usages.filter((each) => (name ? `${each} `.startsWith(`${name} `) : each.startsWith('-'))).join(' ');
      const flags: string[] = usage.match(/--?[\w-]+/g) ?? [];
      const options = command.options.filter(({ long, short }) => !flags.some((flag) => flag === long || flag === short));
      const own = usage ? options.map((option) => `${name} ${option.flags}`) : [name];
      return [...own, ...command.commands.flatMap((each) => missingFrom(each, [...words, each.name()]))];
    };
    expect(program.commands.length).toBeGreaterThan(20);
    expect(missingFrom(program, [])).toEqual([]);
  });

  test('has every route, and no other', () => {
    const { routes } = createApp(new Gateway({ dist: DIST }), { port: 1, token: '', bodyBytes: 1 });
    const served = routes.filter(({ method }) => method !== 'ALL').map(({ method, path }) => `${method} ${path}`);
    expect(
      listedIn('docs/http.md')
        .filter((span) => span.includes(' /api/'))
        .sort(),
    ).toEqual(served.sort());
  });
});
