import type { VNode } from 'preact';
import type { ConfigLayer, ConfigValue } from '../../server/protocol/projects';
import { action } from '../host/bridge';
import { Link, Tag } from '../parts/controls';

export const LAYER_NAMES: Record<ConfigLayer, string> = {
  local: 'Only me',
  shared: 'Shared with the project',
  user: 'My user settings',
  default: 'Default',
};

/** The layer that a value comes from. It opens that file. */
export function Source({ value: { layer, file } }: { value: ConfigValue }): VNode {
  if (!file) return <Tag>{LAYER_NAMES[layer]}</Tag>;
  return (
    <Tag tone="info" title={file}>
      <Link onPress={() => action('openConfigFile', { file })}>{LAYER_NAMES[layer]}</Link>
    </Tag>
  );
}
