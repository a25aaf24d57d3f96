import type { VNode } from 'preact';
import type { QuestionItem } from '../../server/protocol/transcript';
import { call } from '../host/bridge';
import { Button, Icon } from '../parts/controls';
import { Fold } from '../parts/layout';
import { printable } from '../text/format';
import { Edits } from './edits';
import { useScope } from './scope';

function Answered({ item: { title, options, answer }, children }: { item: QuestionItem; children: VNode | false }): VNode {
  const chosen = options.find(({ id }) => id === answer?.option);
  const verdict = chosen
    ? `You chose ${chosen.name}`
    : answer?.by === 'nobody'
      ? 'Answered no, as nobody was there to ask'
      : 'Not answered';
  const summary = (
    <>
      <Icon name={chosen?.allows ? 'check' : 'circle-slash'} />
      <span class="clip">{printable(`${verdict}: ${title}`)}</span>
    </>
  );
  return <Fold summary={summary}>{children}</Fold>;
}

export function Question({ item, live }: { item: QuestionItem; live: boolean }): VNode {
  const { thread } = useScope();
  const { id, title, command, edits, options, lands, answer } = item;
  const subject = (Boolean(command) || edits.length > 0) && (
    <>
      {command && <pre class="command">{printable(command)}</pre>}
      <Edits edits={edits} />
    </>
  );
  if (answer || !live) return <Answered item={item}>{subject}</Answered>;

  const suggested = options.find(({ allows }) => allows);
  return (
    <div class="question stack" role="group" aria-label="Permission question">
      <div class="row">
        <Icon name="shield" tone="warning" />
        <strong class="text">{printable(title)}</strong>
      </div>
      {subject}
      {edits.length > 0 && (
        <p class="note">
          {lands === 'tree' ? <Icon name="git-branch" /> : <Icon name="warning" tone="warning" />}
          {lands === 'tree'
            ? 'This edit lands in the thread’s own tree, not your checkout.'
            : 'This edit lands in your checkout as soon as you allow it.'}
        </p>
      )}
      <div class="actions">
        {options.map((option) => (
          <Button
            key={option.id}
            primary={option === suggested}
            onPress={() => call('run/answer', { thread, question: id, option: option.id })}
          >
            {printable(option.name)}
          </Button>
        ))}
      </div>
    </div>
  );
}
