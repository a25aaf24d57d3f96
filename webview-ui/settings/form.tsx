import type { VNode } from 'preact';
import type { ConfigValue, ProjectSettings, Proposal } from '../../server/protocol/projects';
import { call } from '../host/bridge';
import { useRemembered } from '../host/hooks';
import { Button, Icon, Link, Tag } from '../parts/controls';
import { Banner, Facts, Fold, Section } from '../parts/layout';
import { printable } from '../text/format';
import { ValueEditor } from './editors';
import { FIELD_GROUPS, type Field } from './fields';
import { SaveBar, type SaveLayer } from './save-bar';
import { Source } from './source';

type Edits = Record<string, unknown>;

const INCLUDE_KEY = '.worktreeinclude';
const FIELDS = Object.values(FIELD_GROUPS).flat();

function Proposed({ proposal: { setup, copy, because }, take }: { proposal: Proposal; take(edits: Edits): void }): VNode {
  return (
    <Banner
      tone="info"
      icon="lightbulb"
      actions={
        <Button primary onPress={() => take({ 'threads.setup': setup, 'threads.copy': copy })}>
          Use Proposal
        </Button>
      }
    >
      Going by {printable(because.join(', '))}, a new tree needs this to build and test:
      <ul class="declared">
        {copy.map((pattern) => (
          <li key={pattern}>Copy {printable(pattern)}</li>
        ))}
        {setup.map((line) => (
          <li key={line}>Run {printable(line)}</li>
        ))}
      </ul>
    </Banner>
  );
}

interface SettingProps {
  field: Field;
  stored: ConfigValue;
  edited: unknown;
  change(value: unknown): void;
  reset(layer: SaveLayer): Promise<void>;
  included?: ConfigValue;
}

function Setting({ field, stored, edited, change, reset, included }: SettingProps): VNode {
  const { layer } = stored;
  return (
    <div class={`setting ${edited === undefined ? '' : 'edited'}`} role="group" aria-label={field.key}>
      <div class="row wrap">
        <h3>{field.name}</h3>
        <span class="muted mono">{field.key}</span>
        {edited === undefined ? <Source value={stored} /> : <Tag tone="warning">Not saved</Tag>}
        {edited === undefined && (layer === 'local' || layer === 'shared') && (
          <Link label={`Reset ${field.name}`} onPress={() => reset(layer)}>
            Reset
          </Link>
        )}
      </div>
      <p class="muted">{field.about}</p>
      <ValueEditor field={field} value={edited ?? stored.value} change={change} />
      {included && (
        <p class="note">
          <Icon name="add" />
          {INCLUDE_KEY} adds {printable((included.value as string[]).join(', '))}
        </p>
      )}
    </div>
  );
}

function OtherValues({ values }: { values: ConfigValue[] }): VNode {
  const others = values.filter(({ key }) => key !== INCLUDE_KEY && !FIELDS.some((field) => field.key === key));
  // An agent's environment often holds a key.
  const shown = ({ key, value }: ConfigValue): string =>
    key.endsWith('.env') ? Object.keys(value as object).join(', ') : JSON.stringify(value);
  return (
    <Fold
      boxed
      summary={
        <>
          Agents, system prompts and limits<span class="muted clip">edited in the config files</span>
        </>
      }
    >
      <div class="inset keys">
        <Facts
          rows={others.map((value) => [
            value.key,
            <div class="row wrap">
              <code>{printable(shown(value))}</code>
              <Source value={value} />
            </div>,
          ])}
        />
      </div>
    </Fold>
  );
}

export function SettingsForm({
  settings,
  inSubfolder,
  reload,
}: {
  settings: ProjectSettings;
  inSubfolder: boolean;
  reload(): void;
}): VNode {
  const { project, values, proposal } = settings;
  const [edits, setEdits] = useRemembered<Edits>('edits', {});
  const stored = (key: string): ConfigValue | undefined => values.find((value) => value.key === key);
  const unsaved = Object.entries(edits).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(stored(key)?.value));

  async function write(layer: SaveLayer, changed: Edits): Promise<void> {
    await call('project/save', { project, layer, values: changed });
    setEdits(Object.fromEntries(Object.entries(edits).filter(([key]) => !(key in changed))));
    reload();
  }
  const withoutBlanks = (value: unknown): unknown =>
    Array.isArray(value) ? value.map((item: string) => item.trim()).filter(Boolean) : value;

  function setting(field: Field): VNode | undefined {
    const { key } = field;
    const value = stored(key);
    if (!value || (key === 'threads.scope' && !inSubfolder)) return undefined;
    return (
      <Setting
        key={key}
        field={field}
        stored={value}
        edited={Object.fromEntries(unsaved)[key]}
        change={(changed) => setEdits({ ...edits, [key]: changed })}
        reset={(layer) => write(layer, { [key]: null })}
        included={key === 'threads.copy' ? stored(INCLUDE_KEY) : undefined}
      />
    );
  }

  return (
    <>
      {proposal && !unsaved.some(([key]) => key === 'threads.setup' || key === 'threads.copy') && (
        <Proposed proposal={proposal} take={(proposed) => setEdits({ ...edits, ...proposed })} />
      )}
      {Object.entries(FIELD_GROUPS).map(([title, fields]) => (
        <Section key={title} title={title}>
          {fields.map(setting)}
        </Section>
      ))}
      <OtherValues values={values} />
      <SaveBar
        settings={settings}
        keys={unsaved.map(([key]) => key)}
        save={(layer) => write(layer, Object.fromEntries(unsaved.map(([key, value]) => [key, withoutBlanks(value)])))}
        discard={() => setEdits({})}
      />
    </>
  );
}
