import type { VNode } from 'preact';
import type { ProjectSettings } from '../../server/protocol/projects';
import { useRemembered } from '../host/hooks';
import { Button, Icon, Select } from '../parts/controls';
import { count } from '../text/format';
import { inside } from '../text/paths';
import { LAYER_NAMES } from './source';

const LAYERS = ['local', 'shared'] as const;
export type SaveLayer = (typeof LAYERS)[number];

interface SaveBarProps {
  settings: ProjectSettings;
  /** Those with unsaved changes. */
  keys: string[];
  save(layer: SaveLayer): Promise<void>;
  discard(): void;
}

export function SaveBar({ settings: { project, files, values }, keys, save, discard }: SaveBarProps): VNode {
  const [layer, setLayer] = useRemembered<SaveLayer>('layer', 'local');
  const outranked = layer === 'shared' ? values.filter((value) => value.layer === 'local' && keys.includes(value.key)) : [];
  return (
    <div class="save-bar">
      <div class="heading">
        <div class="row wrap">
          Save changes to
          <Select
            label="Save changes to"
            value={layer}
            options={LAYERS.map((id) => ({ id, name: LAYER_NAMES[id] }))}
            onPick={(id) => setLayer(id as SaveLayer)}
          />
          <code>{inside(project, files[layer])}</code>
        </div>
        <div class="actions">
          <span class="muted" role="status">
            {keys.length > 0 ? count(keys.length, 'unsaved change') : 'No unsaved changes'}
          </span>
          <Button disabled={keys.length === 0} onPress={discard}>
            Discard
          </Button>
          <Button primary disabled={keys.length === 0} onPress={() => save(layer)}>
            Save
          </Button>
        </div>
      </div>
      {outranked.length > 0 && (
        <p class="note">
          <Icon name="warning" tone="warning" />
          Your own file also sets {outranked.map(({ key }) => key).join(', ')}, and wins for you until you reset that.
        </p>
      )}
    </div>
  );
}
