import type { ModelAccess } from '../agents/agent';
import type { Client, Notifications, Topic } from '../protocol/connection';
import type { ThreadEvent } from '../protocol/threads';

/** Everybody who is connected, and which threads each watches. */
export class Clients {
  private readonly watching = new Map<Client, Map<string, number>>();

  add(client: Client): void {
    this.watching.set(client, new Map());
  }

  remove(client: Client): void {
    this.watching.delete(client);
  }

  get all(): Client[] {
    return [...this.watching.keys()];
  }

  get hasWindow(): boolean {
    return this.all.some(({ facts }) => facts.answers === 'all');
  }

  watch(client: Client, thread: string, step: 1 | -1): void {
    const counts = this.watching.get(client);
    const count = (counts?.get(thread) ?? 0) + step;
    if (count > 0) counts?.set(thread, count);
    else counts?.delete(thread);
  }

  isWatched(thread: string): boolean {
    return [...this.watching.values()].some((counts) => counts.has(thread));
  }

  broadcast<T extends Topic>(topic: T, payload: Notifications[T]): void {
    for (const client of this.watching.keys()) client.notify(topic, payload);
  }

  send(thread: string, event: ThreadEvent): void {
    for (const [client, counts] of this.watching) if (counts.has(thread)) client.notify('thread/event', { thread, event });
  }

  /** The editor's models are reached through whichever window is there, so that a run survives a reload. */
  modelAccess(asker: Client): ModelAccess {
    const { env, keys, editorModels } = asker.facts;
    const relay = (model: string): Client =>
      this.watching.has(asker) ? asker : (this.all.find(({ facts }) => facts.editorModels.some(({ id }) => id === model)) ?? asker);
    return { env, keys, editorModels, chat: (chat, onPart, signal) => relay(chat.model).chat(chat, onPart, signal) };
  }
}
