import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentListing } from '../../server/protocol/agents';
import type { ErrorBody } from '../../server/protocol/errors';
import type { ThreadDetail } from '../../server/protocol/threads';
import { call, command } from '../host/bridge';
import { attempt } from '../host/problems';
import { Button, Icon, IconButton } from '../parts/controls';
import { Banner } from '../parts/layout';
import { isRunning } from '../parts/status';
import { printable } from '../text/format';
import { ProblemActions } from '../thread/problem-actions';
import { Attachments } from './attachments';
import { FirstRun } from './first-run';
import { Pickers } from './pickers';
import { PromptInput } from './prompt-input';
import { slashCommandIn } from './slash-commands';
import { useAgents } from './use-agents';
import { useDraft } from './use-draft';
import { useSending } from './use-sending';

function placeholderFor(agent: AgentListing | undefined, running: boolean): string {
  if (running) return 'Write the next prompt. Enter sends it when this run ends';
  if (agent?.kind === 'shell') return 'A shell command to run in this thread';
  if (agent?.kind === 'terminal') return 'This agent takes its prompts in a terminal. !command runs here';
  return 'Describe the work. Shift+Enter adds a line';
}

function Problem({ problem, children }: { problem: ErrorBody; children: VNode }): VNode {
  return (
    <Banner
      tone="error"
      alert
      actions={
        <>
          <ProblemActions problem={problem} />
          {children}
        </>
      }
    >
      {printable(problem.message)}
    </Banner>
  );
}

export function Composer({ thread }: { thread: ThreadDetail }): VNode | null {
  const [draft, edit] = useDraft();
  const agents = useAgents(thread);
  const { pending, queued, refusal, send, dismiss } = useSending(thread, draft, edit);
  const [triedTooSoon, setTriedTooSoon] = useState(false);
  if (!draft) return null;

  const { survey, agent, problem } = agents;
  const { text, attachments } = draft;
  const running = isRunning(thread.state);
  const bang = text.trimStart().startsWith('!');
  const opensTerminal = agent?.kind === 'terminal' && !bang;
  const openTerminal = (): Promise<void> => command('openTerminal', { thread: thread.id, agent: agent?.id });

  const submit = (): unknown => {
    const ours = slashCommandIn(text);
    if (ours) {
      edit(() => ({ text: '', attachments }));
      return ours.run(thread);
    }
    if (opensTerminal) return openTerminal();
    if (text.trim() === '') return undefined;
    const cannotRun = agent?.ready === false && !bang;
    setTriedTooSoon(cannotRun);
    return cannotRun ? agents.retry() : send();
  };

  return (
    <>
      {survey && agent && !agent.ready && (thread.prompts.length === 0 || triedTooSoon) && (
        <FirstRun agent={agent} survey={survey} agents={agents} refused={triedTooSoon} />
      )}
      {problem && !refusal && (
        <Problem problem={problem}>
          <Button onPress={agents.retry}>Try Again</Button>
        </Problem>
      )}
      {refusal && (
        <Problem problem={refusal}>
          <IconButton icon="close" label="Dismiss" onPress={dismiss} />
        </Problem>
      )}
      {pending && thread.state === 'settingUp' && (
        <p class="note">
          <Icon name="watch" />
          Your prompt runs as soon as setup ends.
        </p>
      )}
      {queued && (
        <p class="note" role="status">
          <Icon name="watch" />
          This prompt is sent when the run finishes, unless you edit it or press Stop.
        </p>
      )}
      {thread.terminal && (
        <p class="note">
          <Icon name="terminal" />
          An agent runs in a terminal. A snapshot is taken whenever its files settle.
        </p>
      )}
      <div class="composer">
        <Attachments attachments={attachments} edit={edit} />
        <PromptInput
          thread={thread}
          text={text}
          placeholder={placeholderFor(agent, running)}
          shell={bang || (agent?.kind === 'shell' && !/^\/[\w-]*$/.test(text))}
          edit={edit}
          submit={() => void attempt(submit)}
        />
        <div class="composer-foot">
          <Pickers thread={thread} agents={agents} />
          <IconButton
            icon="type-hierarchy-sub"
            label="Try Several Ways"
            disabled={running}
            onPress={() => command('trySeveralWays', { thread: thread.id, text: text.trim() || undefined, attachments })}
          />
          {running || pending ? (
            <Button icon="debug-stop" onPress={() => call('run/cancel', { thread: thread.id })}>
              Stop
            </Button>
          ) : opensTerminal ? (
            <Button primary icon="terminal" onPress={openTerminal}>
              Start in Terminal
            </Button>
          ) : (
            <Button primary icon="send" disabled={text.trim() === ''} onPress={submit}>
              Send
            </Button>
          )}
        </div>
      </div>
    </>
  );
}
