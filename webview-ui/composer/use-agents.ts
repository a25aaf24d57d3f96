import { useEffect, useState } from 'preact/hooks';
import type { AgentChoice, AgentListing, AgentOffer, AgentSurvey } from '../../server/protocol/agents';
import { toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import type { ThreadDetail } from '../../server/protocol/threads';
import { call } from '../host/bridge';
import { useQuery, useSignal } from '../host/hooks';

export interface Agents {
  survey?: AgentSurvey;
  /** The chosen agent. */
  agent?: AgentListing;
  offer?: AgentOffer;
  /** Why the agents could not be listed, or the chosen one could not start. */
  problem?: ErrorBody;
  choose(choice: Partial<AgentChoice>): Promise<unknown>;
  retry(): void;
}

/** Finds what could run the thread, and starts the chosen agent ahead of need so that the pickers fill. */
export function useAgents({ id: thread, project, choice, offer }: ThreadDetail): Agents {
  const { value: survey, error, reload } = useQuery(() => call('agents/survey', { project }), ['project/changed', 'editorChanged', 'show']);
  const [started, setStarted] = useState<{ offer?: AgentOffer | null; problem?: ErrorBody }>({});
  const [attempts, setAttempts] = useState(0);
  const agent = survey?.agents.find(({ id }) => id === choice.agent);
  const startAgain = (): void => setAttempts((made) => made + 1);

  useSignal('editorChanged', startAgain);
  useSignal('project/changed', (changed) => changed.project === project && startAgain());
  useEffect(() => {
    setStarted((last) => ({ offer: last.offer }));
    if (!agent?.ready) return;
    let wanted = true;
    call('thread/prepare', { thread }).then(
      (offered) => wanted && setStarted({ offer: offered }),
      (failure: unknown) => wanted && setStarted({ problem: toErrorBody(failure) }),
    );
    return () => void (wanted = false);
  }, [agent?.id, agent?.ready, attempts]);

  return {
    survey,
    agent,
    offer: [offer, started.offer].find((each) => each?.agent === choice.agent) ?? undefined,
    problem: error ?? started.problem,
    choose: (changed) => call('thread/update', { thread, choice: changed }),
    retry() {
      reload();
      startAgain();
    },
  };
}
