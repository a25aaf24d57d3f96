import type { VNode } from 'preact';
import type { AgentListing, AgentSurvey } from '../../server/protocol/agents';
import { command } from '../host/bridge';
import { attempt } from '../host/problems';
import { Icon, QuietButton } from '../parts/controls';
import { useScope } from '../thread/scope';
import type { Agents } from './use-agents';

interface Way {
  icon: string;
  name: string;
  detail: string;
  take(): Promise<unknown>;
}

const KINDS: Record<AgentListing['kind'], [icon: string, detail: string]> = {
  pi: ['sparkle', 'Bundled; runs on your key, your server or the editor’s models'],
  acp: ['hubot', 'Installed on this machine'],
  terminal: ['terminal', 'Your own command, in the tree'],
  shell: ['terminal-bash', 'Run commands; needs no model'],
};

function waysOf({ agents }: AgentSurvey, choose: Agents['choose'], project: string): Way[] {
  const ready = (...kinds: AgentListing['kind'][]): Way[] =>
    agents
      .filter((agent) => agent.ready && kinds.includes(agent.kind))
      .map(({ id, name, kind }) => ({
        icon: KINDS[kind][0],
        name: `Use ${name}`,
        detail: KINDS[kind][1],
        take: () => choose({ agent: id }),
      }));
  const forPi = (setUp: () => Promise<void>) => () => setUp().then(() => choose({ agent: 'pi' }));
  return [
    ...ready('pi', 'acp'),
    { icon: 'key', name: 'Set an API Key', detail: 'Kept in the editor’s secret storage', take: forPi(() => command('setApiKey', {})) },
    {
      icon: 'server',
      name: 'Use a Local Server',
      detail: 'Ollama or another OpenAI-compatible one',
      take: forPi(() => command('useLocalServer', { project })),
    },
    ...ready('shell', 'terminal'),
  ];
}

/** For an agent that cannot run yet: what is wrong, and everything else that was found. */
export function FirstRun({
  agent,
  survey,
  agents: { choose, retry },
  refused,
}: {
  agent: AgentListing;
  survey: AgentSurvey;
  agents: Agents;
  refused: boolean;
}): VNode {
  const { project } = useScope();
  return (
    <section class="first-run stack" aria-label="Choose what runs this thread">
      <div class="heading">
        <h2>{agent.kind === 'pi' ? 'Choose a model or an agent' : `${agent.name} is not set up`}</h2>
        <QuietButton icon="refresh" onPress={retry}>
          Look Again
        </QuietButton>
      </div>
      <p class="muted">{agent.kind === 'pi' ? 'pi, the bundled agent, needs only a model, and none was found.' : agent.remedy}</p>
      <div class="ways">
        {waysOf(survey, choose, project).map(({ icon, name, detail, take }) => (
          <button key={name} type="button" class="way" onClick={() => attempt(() => take().then(retry))}>
            <Icon name={icon} />
            <span>
              {name}
              <small>{detail}</small>
            </span>
          </button>
        ))}
      </div>
      {refused && (
        <p class="note" role="alert">
          <Icon name="info" tone="info" />
          Your prompt was not sent, and is kept below. Choose one of these first.
        </p>
      )}
    </section>
  );
}
