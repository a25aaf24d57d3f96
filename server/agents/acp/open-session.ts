import type { AgentCapabilities, NewSessionRequest, NewSessionResponse } from '@agentclientprotocol/sdk/unstable';
import type { RemarkItem } from '../../protocol/transcript';
import { isRefusal } from '../../protocol/errors';
import type { AgentContext } from '../agent';
import { namedPrompt, type KnownAgent } from '../catalog';
import { bookmarkOf } from '../marks';
import { Declined, type Link } from './link';
import { instructionsBrief, movedBrief } from './prompt';

/** A session, and what its first run has to tell the agent and the user. */
export interface Opened {
  session: NewSessionResponse;
  briefs: string[];
  remarks: Pick<RemarkItem, 'level' | 'text'>[];
  /** For a session without the thread's history: why it lacks it. */
  blank?: string;
}

/** Resumes the thread's conversation, or forks its parent's, or else starts a blank one. */
export async function openSession(link: Link, agent: KnownAgent, can: AgentCapabilities, context: AgentContext): Promise<Opened> {
  const {
    mark,
    workplace: { cwd, thread },
  } = context;
  const prompt = namedPrompt(context.choice, context.config);
  const takes = can.sessionCapabilities?.systemPrompt;
  const mode = prompt?.mode === 'replace' && takes?.mode?.override ? 'override' : 'append';
  const place: NewSessionRequest = {
    cwd,
    mcpServers: [],
    ...(prompt && takes ? { systemPrompt: { mode, content: [{ type: 'text', text: prompt.text }] } } : {}),
  };

  const resume = async (sessionId: string): Promise<NewSessionResponse> => {
    const method = can.sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    return { ...(await link.ask((acp) => acp.request(method, { ...place, sessionId }))), sessionId };
  };

  let blank = `${agent.name} takes over this conversation`;
  if (mark?.agent === agent.id) {
    const { sessionId, cursor: cursorId, cwd: from } = bookmarkOf(mark);
    const own = mark.thread === thread;
    const briefs = from === cwd ? [] : [movedBrief(from, cwd)];
    blank = `${agent.name} could not ${own ? 'resume' : 'fork'} its own conversation`;
    try {
      if (own && (can.sessionCapabilities?.resume || can.loadSession)) return { session: await resume(sessionId), briefs: [], remarks: [] };
      if (!own && cursorId)
        return { session: await link.ask((acp) => acp.request('session/fork', { ...place, sessionId, cursorId })), briefs, remarks: [] };
    } catch (error) {
      if (!(error instanceof Declined) || isRefusal(error, 'NO_MODEL')) throw error;
    }
  }

  const opened: Opened = { session: await link.ask((acp) => acp.request('session/new', place)), briefs: [], remarks: [], blank };
  if (prompt && !takes) opened.briefs.push(instructionsBrief(prompt.text));
  if (prompt && (!takes || (prompt.mode === 'replace' && mode === 'append'))) {
    const how = takes ? 'added to its own' : 'sent with the first request';
    opened.remarks.push({
      level: 'warning',
      text: `${agent.name} does not let its system prompt be ${takes ? 'replaced' : 'changed'}, so "${prompt.name}" was ${how}.`,
    });
  }
  return opened;
}
