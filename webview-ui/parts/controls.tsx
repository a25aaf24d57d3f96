import '@vscode-elements/elements/dist/vscode-button/index.js';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { action } from '../host/bridge';
import { attempt } from '../host/problems';

export const COPIED_MS = 1500;

export type Tone = 'info' | 'good' | 'warning' | 'error';

/** Decoration, unless it has a label. */
export function Icon({ name, tone, label }: { name: string; tone?: Tone; label?: string }): VNode {
  const classes = `codicon codicon-${name} ${name === 'loading' ? 'spin' : ''} ${tone ? `tone-${tone}` : ''}`;
  return label ? <i class={classes} role="img" aria-label={label} title={label} /> : <i class={classes} aria-hidden="true" />;
}

interface Pressable {
  /** A promise that it returns is watched for a refusal. */
  onPress(): unknown;
  /** For screen readers and the tooltip. */
  label?: string;
  icon?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ onPress, label, icon, disabled = false, primary, children }: Pressable & { primary?: boolean }): VNode {
  return (
    <vscode-button
      secondary={!primary}
      disabled={disabled}
      aria-disabled={disabled}
      aria-label={label}
      title={label}
      onClick={() => disabled || attempt(onPress)}
      onKeyDown={(event) => event.key === ' ' && event.preventDefault()}
    >
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </vscode-button>
  );
}

function plainButton(kind: string, { onPress, label, icon, disabled, children }: Pressable): VNode {
  const press = (event: Event): Promise<void> => {
    // Inside a summary, the click would also fold it.
    event.preventDefault();
    return attempt(onPress);
  };
  return (
    <button type="button" class={kind} disabled={disabled} aria-label={label} title={label} onClick={press}>
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
}

export const IconButton = (props: Pressable & { icon: string; label: string }): VNode => plainButton('icon-button', props);
export const QuietButton = (props: Pressable): VNode => plainButton('quiet-button', props);
export const Link = (props: Pressable): VNode => plainButton('link', props);

export function CopyButton({ text, label, worded }: { text: string; label: string; worded?: boolean }): VNode {
  const [copied, setCopied] = useState(false);
  const icon = copied ? 'check' : 'copy';
  async function copy(): Promise<void> {
    await action('copy', text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return worded ? (
    <Button icon={icon} onPress={copy}>
      {label}
    </Button>
  ) : (
    <IconButton icon={icon} label={label} onPress={copy} />
  );
}

export interface Option {
  id: string;
  name: string;
  description?: string;
  disabled?: boolean;
}

interface SelectProps {
  label: string;
  value: string;
  options: Option[];
  onPick(id: string): unknown;
}

export function Select({ label, value, options, onPick }: SelectProps): VNode {
  const all = options.some(({ id }) => id === value) ? options : [{ id: value, name: value }, ...options];
  return (
    <span class="select">
      <select aria-label={label} title={label} value={value} onChange={({ currentTarget }) => attempt(() => onPick(currentTarget.value))}>
        {all.map(({ id, name, description, disabled }) => (
          <option key={id} value={id} title={description} disabled={disabled}>
            {name}
          </option>
        ))}
      </select>
      <Icon name="chevron-down" />
    </span>
  );
}

export function Tag({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={`tag ${tone ?? ''}`} title={title}>
      {children}
    </span>
  );
}
