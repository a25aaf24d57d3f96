import type { Draft } from '../../server/protocol/webview';
import type { Services } from '../services/services';

const keyOf = (thread: string): string => `draft:${thread}`;

/** Each thread's unsent prompt, kept until the thread is deleted. */
export class Drafts {
  constructor(private readonly services: Services) {
    const { context, threads } = services;
    context.subscriptions.push(threads.onDidRemove((thread) => context.globalState.update(keyOf(thread), undefined)));
  }

  /** A fork starts with the prompt that it was handed. */
  async load(thread: string): Promise<Draft> {
    const { context, threads } = this.services;
    return context.globalState.get<Draft>(keyOf(thread)) ?? { text: (await threads.require(thread)).draft ?? '', attachments: [] };
  }

  async save(thread: string, draft: Draft): Promise<void> {
    await this.services.context.globalState.update(keyOf(thread), draft);
  }
}
