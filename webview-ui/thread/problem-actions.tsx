import type { VNode } from 'preact';
import type { ErrorBody } from '../../server/protocol/errors';
import { command } from '../host/bridge';
import { Button } from '../parts/controls';
import { useScope } from './scope';

/** The remedy as a button, for the refusals that have one. */
export function ProblemActions({ problem }: { problem: ErrorBody }): VNode | null {
  const { thread, project } = useScope();
  switch (problem.code) {
    case 'NO_MODEL':
      return (
        <>
          <Button icon="key" onPress={() => command('setApiKey', {})}>
            Set API Key
          </Button>
          <Button icon="server" onPress={() => command('useLocalServer', { project })}>
            Use a Local Server
          </Button>
        </>
      );
    case 'AGENT_FAILED':
      return (
        <Button icon="terminal" onPress={() => command('openTerminal', { thread })}>
          Open Terminal
        </Button>
      );
    case 'INVALID_CONFIG':
      return (
        <Button icon="gear" onPress={() => command('showProjectSettings', { project })}>
          Project Settings
        </Button>
      );
    case 'TREE_MISSING':
    case 'PROJECT_MISSING':
      return <Button onPress={() => command('repairTree', { thread })}>Repair Tree</Button>;
    default:
      return null;
  }
}
