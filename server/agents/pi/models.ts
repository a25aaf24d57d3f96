import { RequestError, type AgentContext } from '@agentclientprotocol/sdk/unstable';
import { InMemoryCredentialStore, type Api, type Model } from '@earendil-works/pi-ai';
import { ModelRuntime } from '@earendil-works/pi-coding-agent';
import { PROVIDERS } from '../providers';
import { serverModels } from '../server-models';
import { FREE, streamFromEditor } from './editor-models';
import { NO_MODEL, type PiSetup } from './wire';

export type AnyModel = Model<Api>;

const SERVER = 'server';
const EDITOR = 'editor';
/** A server's list says nothing of a model's limits. pi compacts the conversation when the server says that it is too long. */
const ASSUMED = { reasoning: false, input: ['text' as const], cost: FREE, contextWindow: 128_000, maxTokens: 16_384 };
/** What every OpenAI-compatible server understands. */
const PLAIN_DIALECT = {
  supportsDeveloperRole: false,
  supportsStore: false,
  supportsStrictMode: false,
  maxTokensField: 'max_tokens' as const,
};

export function modelId({ provider, id }: AnyModel): string {
  return provider === SERVER ? id : `${provider}/${id}`;
}

export function sourceOf({ provider }: AnyModel): string {
  return provider === SERVER ? 'Your server' : (PROVIDERS.find(({ id }) => id === provider)?.name ?? 'The editor');
}

/** The models that this pi can reach. Keys stay in memory. */
export class Models {
  private served: string[] = [];
  private serverProblem?: string;

  private constructor(
    readonly runtime: ModelRuntime,
    private readonly setup: PiSetup,
  ) {}

  static async load(setup: PiSetup, client: AgentContext): Promise<Models> {
    const runtime = await ModelRuntime.create({ credentials: new InMemoryCredentialStore(), modelsPath: null, refreshOnCreate: false });
    const models = new Models(runtime, setup);
    for (const { id, variable } of PROVIDERS) {
      const [key, baseUrl] = [setup.keys[id], process.env[variable.replace('API_KEY', 'BASE_URL')]];
      if (key && baseUrl) runtime.registerProvider(id, { baseUrl });
      if (key) await runtime.setRuntimeApiKey(id, key);
    }
    if (setup.editorModels.length > 0) {
      runtime.registerProvider(EDITOR, {
        api: 'editor-chat',
        baseUrl: 'editor:',
        apiKey: 'none',
        streamSimple: (model, { messages }, options) => streamFromEditor(client, model, messages, options?.signal),
        models: setup.editorModels.map(({ id, name, maxInputTokens }) => ({ ...ASSUMED, id, name, contextWindow: maxInputTokens })),
      });
    }
    if (setup.server) {
      await models.serve(
        await serverModels(setup.server.baseUrl, setup.server.key).catch((error: Error) => ((models.serverProblem = error.message), [])),
      );
    }
    await runtime.refresh({ allowNetwork: false });
    return models;
  }

  get all(): AnyModel[] {
    return [SERVER, ...Object.keys(this.setup.keys), EDITOR].flatMap((provider) => this.runtime.getModels(provider));
  }

  /** The configured model, or the server's first, or a provider's default, or the editor's first. */
  async initial(): Promise<AnyModel> {
    const configured = this.setup.model && (await this.find(this.setup.model));
    // A server that is down is no reason to send the project to a provider instead.
    const [first] = this.setup.server && this.served.length === 0 ? [] : this.all;
    const preferred = first && this.runtime.getModel(first.provider, PROVIDERS.find(({ id }) => id === first.provider)?.model ?? '');
    const model = configured || (preferred ?? first);
    if (model) return model;
    throw new RequestError(
      NO_MODEL,
      this.serverProblem ?? `The model server at ${this.setup.server?.baseUrl} lists no model. Load one, or set agents.pi.model.`,
    );
  }

  /** A server is asked for any name, since not all of them list what they have. */
  async find(wanted: string): Promise<AnyModel | undefined> {
    const { all } = this;
    const known = all.find((model) => modelId(model) === wanted) ?? (this.setup.server ? undefined : all.find(({ id }) => id === wanted));
    if (known || !this.setup.server || wanted.startsWith(`${EDITOR}/`)) return known;
    await this.serve([wanted]);
    return this.runtime.getModel(SERVER, wanted);
  }

  /** Providers quote a wrong key back. */
  withoutKeys(text: string): string {
    const keys = [...Object.values(this.setup.keys), this.setup.server?.key];
    return keys.reduce((clean: string, key) => (key ? clean.replaceAll(key, '[key]') : clean), text);
  }

  /** A model's error, with its cause and its remedy. */
  failure(model: AnyModel, message: string): RequestError {
    const said = this.withoutKeys(message).replace(/\.?\s*$/, '');
    const provider = PROVIDERS.find(({ id }) => id === model.provider);
    const who = model.provider === SERVER ? `The model server at ${model.baseUrl}` : (provider?.name ?? "The editor's model");
    const fail = (text: string): RequestError => new RequestError(NO_MODEL, `${who} ${text}`);
    if (model.provider === EDITOR)
      return fail(`failed: ${said}. Keep its window open and allow Offshoot to use it, or choose another model.`);
    if (/\b40[13]\b|api.key|unauthori[sz]ed|authenticat/i.test(said)) {
      const remedy = provider
        ? `Set a valid one with "Offshoot: Set API Key" or ${provider.variable}`
        : 'Put a valid one in the variable that agents.pi.apiKeyEnv names';
      return fail(`refused the key (${said}). ${remedy}.`);
    }
    if (/connection error|fetch failed|ECONN|ENOTFOUND|timed out/i.test(said)) {
      return fail(`does not answer (${said}). ${provider ? 'Check the network and try again' : 'Start it, or correct agents.pi.baseUrl'}.`);
    }
    if (/\b404\b/.test(said)) return fail(`does not have the model "${model.id}" (${said}). Choose another model.`);
    return new RequestError(-32603, `${who} answered: ${said}`);
  }

  private async serve(ids: string[]): Promise<void> {
    const { baseUrl, key } = this.setup.server ?? {};
    this.served = [...new Set([...this.served, ...ids])];
    if (this.served.length === 0) return;
    const models = this.served.map((id) => ({ ...ASSUMED, id, name: id, compat: PLAIN_DIALECT }));
    this.runtime.registerProvider(SERVER, { api: 'openai-completions', baseUrl, apiKey: 'none', models });
    // Not as `apiKey`, which pi would run as a command if it began with "!".
    await this.runtime.setRuntimeApiKey(SERVER, key || 'none');
  }
}
