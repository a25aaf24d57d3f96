import type { ModelAccess } from './agent';

/** The providers that pi reaches with nothing but a key, by pi's ids. The first with a key gives the default model. */
export const PROVIDERS = [
  { id: 'anthropic', name: 'Anthropic', variable: 'ANTHROPIC_API_KEY' },
  { id: 'openai', name: 'OpenAI', variable: 'OPENAI_API_KEY' },
  { id: 'google', name: 'Google Gemini', variable: 'GEMINI_API_KEY' },
  { id: 'openrouter', name: 'OpenRouter', variable: 'OPENROUTER_API_KEY' },
  { id: 'xai', name: 'xAI', variable: 'XAI_API_KEY' },
  { id: 'deepseek', name: 'DeepSeek', variable: 'DEEPSEEK_API_KEY' },
  { id: 'mistral', name: 'Mistral', variable: 'MISTRAL_API_KEY' },
  { id: 'groq', name: 'Groq', variable: 'GROQ_API_KEY' },
  { id: 'cerebras', name: 'Cerebras', variable: 'CEREBRAS_API_KEY' },
  { id: 'fireworks', name: 'Fireworks', variable: 'FIREWORKS_API_KEY' },
  { id: 'together', name: 'Together', variable: 'TOGETHER_API_KEY' },
  { id: 'moonshotai', name: 'Moonshot AI', variable: 'MOONSHOT_API_KEY' },
  { id: 'zai', name: 'Z.ai', variable: 'ZAI_API_KEY' },
  { id: 'vercel-ai-gateway', name: 'Vercel AI Gateway', variable: 'AI_GATEWAY_API_KEY' },
];

/** The keys at hand by provider id. A stored key wins over the environment's. */
export function providerKeys({ keys, env }: Pick<ModelAccess, 'keys' | 'env'>): Record<string, string> {
  return Object.fromEntries(PROVIDERS.map(({ id, variable }) => [id, (keys[id] || env[variable] || '').trim()]).filter(([, key]) => key));
}
