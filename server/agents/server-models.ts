import { OffshootError } from '../protocol/errors';

const TIMEOUT_MS = 5000;

/** The ids that an OpenAI-compatible server lists. */
export async function serverModels(baseUrl: string, key?: string): Promise<string[]> {
  if (!URL.canParse(baseUrl) || !/^https?:\/\//i.test(baseUrl)) {
    throw new OffshootError('BAD_REQUEST', `"${baseUrl}" is not a server's address. Give one such as http://localhost:11434/v1.`);
  }
  const fail = (problem: string): never => {
    throw new OffshootError('NO_MODEL', `The model server at ${baseUrl} ${problem}`);
  };
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const response = await fetch(`${baseUrl.replace(/\/+$/, '')}/models`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() =>
    fail('does not answer. Start it, or correct its address (agents.pi.baseUrl).'),
  );
  if (response.status === 401 || response.status === 403)
    fail('wants a valid key. Put it in an environment variable, and name that in agents.pi.apiKeyEnv.');
  const body = (await response.json().catch(() => null)) as { data?: unknown } | null;
  if (!response.ok || !Array.isArray(body?.data))
    return fail(`gave no list of models (HTTP ${response.status}). Its address usually ends in /v1.`);
  return body.data.flatMap((model: { id?: unknown } | null) => (typeof model?.id === 'string' ? model.id : []));
}
