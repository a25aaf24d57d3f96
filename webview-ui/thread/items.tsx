import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Item, PlanItem, TextItem, ToolItem } from '../../server/protocol/transcript';
import { Output } from '../parts/commands';
import { Icon } from '../parts/controls';
import { Fold } from '../parts/layout';
import { Markdown } from '../parts/markdown';
import { printable } from '../text/format';
import { Edits, PathLink } from './edits';
import { Question } from './question';
import { openFile, useScope } from './scope';

interface ItemProps<T extends Item = Item> {
  item: T;
  /** Its run is going on. */
  live: boolean;
  newest: boolean;
  /** The prompt was a shell command, so output is the answer. */
  shell: boolean;
}

function Text({ item, live, newest }: ItemProps<TextItem>): VNode {
  const scope = useScope();
  const body = <Markdown text={item.text} openFile={(file) => openFile(scope, file)} />;
  if (item.kind === 'text') return body;
  const thinking = live && newest;
  return (
    <Fold
      open={thinking}
      summary={
        <>
          <Icon name="lightbulb" />
          {thinking ? 'Thinking…' : 'Thought'}
        </>
      }
    >
      <div class="thinking">{body}</div>
    </Fold>
  );
}

const TOOL_ICONS: Record<ToolItem['action'], string> = {
  read: 'book',
  edit: 'edit',
  execute: 'terminal',
  search: 'search',
  other: 'tools',
};

function Tool({ item: { title, action, status, paths, edits, text }, live, shell }: ItemProps<ToolItem>): VNode {
  const running = status === 'running' && live;
  const links = paths.filter((path) => !edits.some((edit) => edit.path === path));
  const summary = (
    <>
      {running ? <Icon name="loading" label="running" /> : <Icon name={TOOL_ICONS[action]} />}
      <span class={`clip ${action === 'execute' ? 'mono' : ''}`} title={title}>
        {printable(title)}
      </span>
      {status === 'failed' && <Icon name="error" tone="error" label="failed" />}
      {status === 'running' && !live && <span>(unfinished)</span>}
    </>
  );
  // An edit that still runs is on show in its question.
  const open = shell || status === 'failed' || (action === 'execute' ? running : status === 'done' && edits.length > 0);
  const showsText = text !== '' && (edits.length === 0 || status === 'failed');
  return (
    <Fold summary={summary} open={open}>
      {(showsText || edits.length + links.length > 0) && (
        <>
          {links.length > 0 && (
            <div class="chips">
              {links.map((path) => (
                <PathLink key={path} path={path} />
              ))}
            </div>
          )}
          {status !== 'failed' && <Edits edits={edits} />}
          {showsText && <Output text={text} label={`Output of ${title}`} live={action === 'execute'} />}
        </>
      )}
    </Fold>
  );
}

const STEP_ICONS = { pending: 'circle-large-outline', in_progress: 'arrow-circle-right', completed: 'pass-filled' };

function Plan({ item: { steps } }: { item: PlanItem }): VNode {
  const done = steps.filter(({ status }) => status === 'completed').length;
  return (
    <Fold
      boxed
      open
      summary={
        <>
          <Icon name="checklist" />
          Plan
          <span class="muted">
            {done} of {steps.length} done
          </span>
        </>
      }
    >
      <ol class="plan inset">
        {steps.map(({ text, status }, at) => (
          <li key={at} class={status}>
            <Icon name={STEP_ICONS[status]} tone={status === 'completed' ? 'good' : undefined} label={status.replace('_', ' ')} />
            {printable(text)}
          </li>
        ))}
      </ol>
    </Fold>
  );
}

function draw({ item, ...rest }: ItemProps): VNode {
  switch (item.kind) {
    case 'text':
    case 'thinking':
      return <Text item={item} {...rest} />;
    case 'tool':
      return <Tool item={item} {...rest} />;
    case 'question':
      return <Question item={item} live={rest.live} />;
    case 'plan':
      return <Plan item={item} />;
    case 'remark':
      return (
        <p class="note">
          <Icon name={item.level} tone={item.level} />
          <span class="text">{printable(item.text)}</span>
        </p>
      );
  }
}

export function ItemView(props: ItemProps): VNode {
  return useMemo(() => draw(props), [props.item, props.live, props.newest]);
}
