import { write } from '../support/folders';

/** Points an agent at the scripted server, with telemetry and updates off. It writes into the empty `home`, and gives the variables. */
type Recipe = (origin: string, home: string) => Record<string, string>;

const KEY = 'scripted';

const googleStyleSettings = (auth: string) =>
  JSON.stringify({
    security: { auth: { selectedType: auth } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
  });

export const RECIPES: Record<string, Recipe> = {
  claude: (origin) => ({
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
  }),
  codex(origin, home) {
    write(home, {
      '.codex/config.toml': `model = "scripted-a"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics = { enabled = false }
feedback = { enabled = false }
features = { plugins = false, apps = false }

[model_providers.scripted]
name = "Scripted"
base_url = "${origin}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`,
    });
    return { SCRIPTED_KEY: KEY, NO_BROWSER: '1' };
  },
  gemini(origin, home) {
    write(home, { '.gemini/settings.json': googleStyleSettings('gemini-api-key') });
    return { GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: KEY, GEMINI_MODEL: 'scripted-a', GEMINI_CLI_TRUST_WORKSPACE: 'true' };
  },
  opencode: (origin) => ({
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: 'scripted/scripted-a',
      enabled_providers: ['scripted'],
      share: 'disabled',
      provider: {
        scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${origin}/v1`, apiKey: KEY }, models: { 'scripted-a': {} } },
      },
    }),
    OPENCODE_PURE: '1',
    npm_config_offline: 'true',
    ...Object.fromEntries(
      ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((what) => [`OPENCODE_DISABLE_${what}`, '1']),
    ),
  }),
  qwen(origin, home) {
    write(home, { '.qwen/settings.json': googleStyleSettings('openai') });
    return { OPENAI_BASE_URL: `${origin}/v1`, OPENAI_MODEL: 'scripted-a', OPENAI_API_KEY: KEY };
  },
};
