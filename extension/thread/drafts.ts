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
    const saved = context.globalState.get<Draft>(keyOf(thread));
    if (saved) return saved;
    const { draft, draftAttachments: attachments } = await threads.require(thread);
    const handed = { text: draft ?? '', attachments };
    if (attachments.length > 0) await this.save(thread, handed); // they come from the parent, which may be deleted
    return handed;
  }

  async save(thread: string, draft: Draft): Promise<void> {
    await this.services.context.globalState.update(keyOf(thread), draft);
  }
}
