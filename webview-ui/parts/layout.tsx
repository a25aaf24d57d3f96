import '@vscode-elements/elements/dist/vscode-progress-ring/index.js';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Loading } from '../host/hooks';
import { printable } from '../text/format';
import { Button, Icon, Link, type Tone } from './controls';

type WithActions = { actions?: ComponentChildren; children?: ComponentChildren };

const TONE_ICONS: Record<Tone, string> = { info: 'info', good: 'pass', warning: 'warning', error: 'error' };

export function Banner({ tone, icon, alert, actions, children }: WithActions & { tone: Tone; icon?: string; alert?: boolean }): VNode {
  return (
    <div class={`banner ${tone}`} role={alert ? 'alert' : undefined}>
      <Icon name={icon ?? TONE_ICONS[tone]} tone={tone} />
      <div class="banner-body">
        <div class="banner-text">{children}</div>
        {actions && <div class="actions">{actions}</div>}
      </div>
    </div>
  );
}

export function Empty({ icon, title, actions, children }: WithActions & { icon: string; title: string }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {actions && <div class="actions">{actions}</div>}
    </div>
  );
}

export function Failure({ of: { error, reload } }: { of: Loading<unknown> }): VNode | null {
  if (!error) return null;
  return (
    <Banner tone="error" alert actions={<Button onPress={reload}>Try Again</Button>}>
      {printable(error.message)}
    </Banner>
  );
}

/** The loading and failed states of anything that a page shows. */
export function Loaded<T>({
  from,
  waiting,
  children,
}: {
  from: Loading<T>;
  waiting: string;
  children(value: T): ComponentChildren;
}): VNode {
  return (
    <>
      <Failure of={from} />
      {from.value !== undefined && children(from.value)}
      {from.value === undefined && !from.error && (
        <div class="empty waiting">
          <vscode-progress-ring aria-label={waiting} />
          <p>{waiting}</p>
        </div>
      )}
    </>
  );
}

export function Page({
  title,
  lead,
  wide,
  actions,
  children,
}: WithActions & { title: string; lead?: ComponentChildren; wide?: boolean }): VNode {
  return (
    <main class={`page ${wide ? 'wide' : ''}`}>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </main>
  );
}

export function Section({ title, actions, children }: WithActions & { title: string }): VNode {
  return (
    <section class="stack" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        <div class="actions">{actions}</div>
      </div>
      {children}
    </section>
  );
}

export function Facts({ rows }: { rows: [name: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {rows.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface FoldProps extends WithActions {
  summary: ComponentChildren;
  /** Followed until the user folds or unfolds it. */
  open?: boolean;
  boxed?: boolean;
}

/** Its children are drawn only while it is open. */
export function Fold({ summary, open = false, boxed, actions, children }: FoldProps): VNode {
  const [chosen, choose] = useState<boolean>();
  const isOpen = Boolean(children) && (chosen ?? open);
  return (
    <div class={`fold ${boxed ? 'boxed' : ''}`}>
      <div class="fold-head">
        {children ? (
          <button type="button" class="fold-summary" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
            {summary}
            <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
          </button>
        ) : (
          <div class="fold-summary">{summary}</div>
        )}
        {actions}
      </div>
      {isOpen && <div class="fold-body">{children}</div>}
    </div>
  );
}

const MORE_STEP = 500;

/** The start of a list that may be very long, and the link that shows more of it. */
export function useFirst<T>(items: T[], first: number): [shown: T[], more: VNode | false] {
  const [limit, setLimit] = useState(first);
  const left = items.length - limit;
  const more = left > 0 && (
    <div class="more">
      <Link onPress={() => setLimit(limit + MORE_STEP)}>
        {left > MORE_STEP ? `Show ${MORE_STEP} more of ${left}` : `Show ${left} more`}
      </Link>
    </div>
  );
  return [items.slice(0, limit), more];
}
