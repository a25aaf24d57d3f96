import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CommandResult, VerifyReport } from '../../server/protocol/changesets';
import type { SetupReport } from '../../server/protocol/threads';
import { call, command } from '../host/bridge';
import { dotted, duration, listed, printable } from '../text/format';
import { CopyButton, Icon, QuietButton } from './controls';
import { Fold } from './layout';
import { Status, verifyLook, type Look } from './status';

const SHOWN_CHARACTERS = 100_000;

/** Plain output that follows its end while it grows, unless the user has scrolled up. */
export function Output({ text, label, live }: { text: string; label: string; live: boolean }): VNode {
  const box = useRef<HTMLPreElement>(null);
  const following = useRef(live);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  return (
    <div class="output">
      <pre
        ref={box}
        role="group"
        aria-label={label}
        tabIndex={0}
        onScroll={({ currentTarget: pre }) => (following.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8)}
      >
        {text.length > SHOWN_CHARACTERS && '… Copy Output has the earlier part.\n'}
        {printable(text.slice(-SHOWN_CHARACTERS))}
      </pre>
      <CopyButton text={text} label="Copy Output" />
    </div>
  );
}

const OUTCOMES: Record<CommandResult['outcome'], Look> = {
  running: ['running', 'loading'],
  passed: ['passed', 'check', 'good'],
  failed: ['failed', 'close', 'error'],
  timedOut: ['timed out', 'watch', 'error'],
  stopped: ['stopped', 'debug-stop'],
};

function CommandRow({ result, open }: { result: CommandResult; open?: boolean }): VNode {
  const { outcome, exitCode, ms, output, truncated } = result;
  const [word, icon, tone] = OUTCOMES[outcome];
  const summary = (
    <>
      <Icon name={icon} tone={tone} />
      <code class="clip" title={result.command}>
        {printable(result.command)}
      </code>
      <span class="muted">{dotted(word, Boolean(exitCode) && `exit ${exitCode}`, outcome !== 'running' && duration(ms))}</span>
    </>
  );
  return (
    <Fold summary={summary} open={open || outcome !== 'passed'}>
      {output && (
        <Output text={(truncated ? '… The earlier output was not kept.\n' : '') + output} label={`Output of ${result.command}`} live />
      )}
    </Fold>
  );
}

const SETUP_LOOKS: Record<SetupReport['status'], Look> = {
  running: ['Setting up the tree', 'loading'],
  passed: ['Setup passed', 'pass', 'good'],
  failed: ['Setup failed', 'error', 'error'],
  stopped: ['Setup was stopped', 'debug-stop', 'warning'],
};

function StopOrRepeat({ thread, running, again }: { thread: string; running: boolean; again: 'runSetup' | 'verify' }): VNode {
  if (running)
    return (
      <QuietButton icon="debug-stop" onPress={() => call('run/cancel', { thread })}>
        Stop
      </QuietButton>
    );
  return (
    <QuietButton icon="refresh" onPress={() => command(again, { thread })}>
      Run Again
    </QuietButton>
  );
}

/** A project with no setup still gets a report, with nothing in it. */
export function didAnything(setup: SetupReport | null): setup is SetupReport {
  return setup !== null && (setup.commands.length + setup.copied.length > 0 || setup.status !== 'passed');
}

export function Setup({ thread, setup, open }: { thread: string; setup: SetupReport; open?: boolean }): VNode {
  const { status, copied, commands, problem } = setup;
  const actions = <StopOrRepeat thread={thread} running={status === 'running'} again="runSetup" />;
  return (
    <Fold boxed open={open || status !== 'passed'} summary={<Status look={SETUP_LOOKS[status]} />} actions={actions}>
      <div class="inset">
        {problem && <p class="text">{printable(problem)}</p>}
        {copied.length > 0 && (
          <p class="note">
            <Icon name="files" />
            Copied {printable(listed(copied, 8))}
          </p>
        )}
        {commands.map((result, at) => (
          <CommandRow key={at} result={result} open={open} />
        ))}
      </div>
    </Fold>
  );
}

export function Checks({ thread, verify }: { thread: string; verify: VerifyReport }): VNode {
  const { status, stale, summary, checks, manifests } = verify;
  const actions = <StopOrRepeat thread={thread} running={status === 'running'} again="verify" />;
  return (
    <Fold
      boxed
      open={!stale && (status !== 'passed' || manifests.length > 0)}
      summary={<Status look={verifyLook(verify)} />}
      actions={actions}
    >
      <div class="inset">
        <p class="text muted">{printable(summary)}</p>
        {checks.map((result, at) => (
          <CommandRow key={at} result={result} />
        ))}
      </div>
    </Fold>
  );
}
