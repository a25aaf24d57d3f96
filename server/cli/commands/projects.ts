import { Option, type Command } from 'commander';
import type { Params } from '../../protocol/requests';
import { UsageError, type Cli } from '../cli';
import { examples, notEmpty } from '../options';
import { settingsView, trustView } from '../views/projects';

type Layer = Params<'project/save'>['layer'];

/** JSON where it looks like JSON, so that `on` needs no quotes and a mistyped list is not saved as text. */
function settingValue(text: string): unknown {
  if (!/^([[{"]|(true|false|null|-?\d+(\.\d+)?)$)/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError('BAD_REQUEST', `The value is not valid JSON (${(error as Error).message}). Mind the shell's quoting.`);
  }
}

export function addProjectCommands(program: Command, cli: Cli): void {
  const config = program
    .command('config')
    .description('show each setting, with the layer that it comes from')
    .addHelpText('after', examples('config', `config set verify.commands '["npm test"]' --layer shared`))
    .action(async () => {
      const settings = await cli.call('project/settings', { project: await cli.project() });
      cli.show(settings, settingsView);
      cli.judge(settings.problems.length === 0);
    });

  config
    .command('set')
    .description('save one setting')
    .argument('<key>', 'its dotted key', notEmpty)
    .argument('<value>', 'JSON or a plain word; null removes the key')
    .addOption(
      new Option('--layer <layer>', 'only me, shared with the project, or all my projects')
        .choices(['local', 'shared', 'user'])
        .default('local'),
    )
    .action(async (key: string, text: string, { layer }: { layer: Layer }) => {
      const values = { [key]: settingValue(text) };
      await cli.report('project/save', { project: await cli.project(), layer, values }, (settings) => [
        `Saved to ${settings.files[layer]}.`,
        settingsView(settings),
      ]);
    });

  program
    .command('trust')
    .description("trust the project, and approve its settings' files as they are now")
    .option('--revoke', 'stop trusting it')
    .action(async ({ revoke }: { revoke?: boolean }) => {
      const project = await cli.project();
      const question = revoke ? 'Stop trusting this project?' : 'Trust this project, and let it run the commands that its files declare?';
      const seen = await cli.confirm(question, async () => (await cli.call('project/settings', { project })).trust, trustView);
      cli.show(
        await (revoke ? cli.call('project/revoke', { project }) : cli.call('project/trust', { project, expect: seen?.token })),
        trustView,
      );
    });
}
