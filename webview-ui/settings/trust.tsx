import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ProjectFile, ProjectSettings, Trust } from '../../server/protocol/projects';
import { action, call } from '../host/bridge';
import { Button } from '../parts/controls';
import { Diff } from '../parts/diff';
import { Banner } from '../parts/layout';
import { rowsBetween } from '../text/diff-rows';
import { printable } from '../text/format';

export function Problems({ settings: { problems, files } }: { settings: ProjectSettings }): VNode {
  return (
    <>
      {problems.map(({ message, file = '', line }) => (
        <Banner
          key={message}
          tone="error"
          alert
          actions={
            Object.values(files).includes(file) && <Button onPress={() => action('openConfigFile', { file, line })}>Open File</Button>
          }
        >
          {printable(message)}
        </Banner>
      ))}
    </>
  );
}

function Declared({ file: { declares } }: { file: ProjectFile }): VNode {
  if (declares.length === 0) return <p class="muted">It declares nothing that can be used.</p>;
  return (
    <ul class="declared">
      {declares.map((line, at) => (
        <li key={at}>{line}</li>
      ))}
    </ul>
  );
}

/** `seen` stays as it was when the user asked, so that what they confirm is what they read. */
function Confirmation({ project, seen, close }: { project: string; seen: Trust; close(): void }): VNode {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  return (
    <section
      class="question stack"
      ref={box}
      tabIndex={-1}
      aria-label="Trust this project?"
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <h2>Trust this project?</h2>
      <p>Its commands will run on this machine as you, from the next tree on. A later change to these files waits for your approval.</p>
      {seen.files.map((file) => (
        <div key={file.path}>
          <code>{file.path}</code>
          <Declared file={file} />
        </div>
      ))}
      <div class="actions">
        <Button primary onPress={() => call('project/trust', { project, expect: seen.token }).finally(close)}>
          Trust and Approve
        </Button>
        <Button onPress={close}>Cancel</Button>
      </div>
    </section>
  );
}

const NEWS: Partial<Record<ProjectFile['state'], string>> = {
  changed: 'changed since you approved it. Until you approve this version, the approved one is used.',
  new: 'was never approved, so it runs nothing.',
  removed: 'was removed. Until you approve that, the approved version is used.',
};

function Unapproved({ project, file, token }: { project: string; file: ProjectFile; token: string }): VNode {
  const { path, state, approvedText, text } = file;
  const rows = useMemo(() => rowsBetween(approvedText ?? '', text ?? ''), [approvedText, text]);
  return (
    <section class="question stack" aria-label={`${path} awaits approval`}>
      <p>
        <code>{path}</code> {NEWS[state]}
      </p>
      <div class="box">
        <Diff numbered path={path} rows={rows} />
      </div>
      {state !== 'removed' && <Declared file={file} />}
      <div class="actions">
        <Button primary onPress={() => call('project/trust', { project, file: path, expect: token })}>
          Approve This Version
        </Button>
      </div>
    </section>
  );
}

export function TrustPanel({ project, trust }: { project: string; trust: Trust }): VNode | null {
  const [seen, confirm] = useState<Trust>();
  const { trusted, files, token } = trust;
  const waiting = files.filter(({ state }) => state !== 'approved');
  const revoke = <Button onPress={() => call('project/revoke', { project })}>Revoke Trust</Button>;

  if (seen) return <Confirmation project={project} seen={seen} close={() => confirm(undefined)} />;
  if (trusted || files.some(({ approvedText }) => approvedText !== null)) {
    return (
      <>
        <Banner tone="good" icon="workspace-trusted" actions={revoke}>
          {trusted
            ? 'You trust this project. Its settings are used in the version that you approved.'
            : 'The settings that you saved here are in use.'}
        </Banner>
        {waiting.map((file) => (
          <Unapproved key={file.path} project={project} file={file} token={token} />
        ))}
      </>
    );
  }
  if (files.length === 0) return null;
  return (
    <Banner
      tone="warning"
      icon="workspace-untrusted"
      actions={
        <Button primary onPress={() => confirm(trust)}>
          Trust Project…
        </Button>
      }
    >
      This project has settings of its own, in {files.map(({ path }) => path).join(' and ')}. They are not used, and run nothing, until you
      trust it.
    </Banner>
  );
}
