import type { ModelAccess } from './agent';

/** The providers that pi reaches with nothing but a key, by pi's ids. The `model` of the first with a key is the default. */
export const PROVIDERS = [
  { id: 'anthropic', name: 'Anthropic', variable: 'ANTHROPIC_API_KEY', model: 'claude-opus-5-5' },
  { id: 'openai', name: 'OpenAI', variable: 'OPENAI_API_KEY', model: 'gpt-6.2-sol' },
  { id: 'google', name: 'Google Gemini', variable: 'GEMINI_API_KEY', model: 'gemini-4-argon' },
  { id: 'openrouter', name: 'OpenRouter', variable: 'OPENROUTER_API_KEY', model: 'moonshotai/kimi-k2.7-code' },
  { id: 'xai', name: 'xAI', variable: 'XAI_API_KEY', model: 'grok-4.7' },
  { id: 'deepseek', name: 'DeepSeek', variable: 'DEEPSEEK_API_KEY', model: 'deepseek-v4-pro' },
  { id: 'mistral', name: 'Mistral', variable: 'MISTRAL_API_KEY', model: 'mistral-medium-latest' },
  { id: 'groq', name: 'Groq', variable: 'GROQ_API_KEY', model: 'openai/gpt-oss-120b' },
  { id: 'cerebras', name: 'Cerebras', variable: 'CEREBRAS_API_KEY', model: 'gpt-oss-120b' },
  { id: 'fireworks', name: 'Fireworks', variable: 'FIREWORKS_API_KEY', model: 'accounts/fireworks/models/kimi-k3' },
  { id: 'together', name: 'Together', variable: 'TOGETHER_API_KEY', model: 'moonshotai/Kimi-K3' },
  { id: 'moonshotai', name: 'Moonshot AI', variable: 'MOONSHOT_API_KEY', model: 'kimi-k2.7-code' },
  { id: 'zai', name: 'Z.ai', variable: 'ZAI_API_KEY', model: 'glm-5.3' },
  { id: 'vercel-ai-gateway', name: 'Vercel AI Gateway', variable: 'AI_GATEWAY_API_KEY', model: 'zai/glm-5.3' },
];

/** The keys at hand by provider id. A stored key wins over the environment's. */
export function providerKeys({ keys, env }: Pick<ModelAccess, 'keys' | 'env'>): Record<string, string> {
  return Object.fromEntries(PROVIDERS.map(({ id, variable }) => [id, (keys[id] || env[variable] || '').trim()]).filter(([, key]) => key));
}
