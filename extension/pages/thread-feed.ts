import * as vscode from 'vscode';
import { applyThreadEvent, type Prompt, type ThreadDetail } from '../../server/protocol/threads';
import { PROMPTS_AT_ONCE } from '../../server/protocol/webview';
import type { Services } from '../services/services';
import type { PageActions } from './bridge';

/** Enough of a prompt for the thread's totals. */
function outline(prompt: Prompt): Prompt {
  return { ...prompt, text: '', attachments: [], items: [], end: prompt.end && { ...prompt.end, files: [], changedOutside: [] } };
}

/**
 * Watches a thread for as long as its panel is open. It starts while the page still loads, and hands it only the prompts that it
 * draws, since the way to a webview may be a network.
 */
export function feedThread({ backend, log }: Services, panel: vscode.WebviewPanel, id: string): PageActions {
  let thread: ThreadDetail | undefined;
  let watching: Promise<ThreadDetail> | undefined;
  let watches = 0;
  let closed = false;

  function unwatch(): void {
    for (; watches > 0; watches--) backend.call('thread/unwatch', { thread: id }).catch((error: Error) => log.debug(error.message));
  }

  async function watch(): Promise<ThreadDetail> {
    try {
      thread = await backend.call('thread/watch', { thread: id });
      watches++;
      if (closed) unwatch();
      return thread;
    } finally {
      watching = undefined;
    }
  }

  const current = async (): Promise<ThreadDetail> => thread ?? (watching ??= watch());

  const listeners = vscode.Disposable.from(
    backend.on('thread/event', ({ thread: changed, event }) => {
      if (thread && changed === id) thread = applyThreadEvent(thread, event);
    }),
    backend.onDidConnect(() => {
      thread = undefined;
      watches = 0;
    }),
  );
  panel.onDidDispose(() => {
    closed = true;
    listeners.dispose();
    unwatch();
  });
  current().catch((error: Error) => log.debug(error.message)); // the page asks again, and shows the failure

  return {
    async loadThread({ hidden: asked }) {
      const { prompts, ...rest } = await current();
      const hidden = asked ?? Math.max(0, prompts.length - PROMPTS_AT_ONCE);
      return { hidden, thread: { ...rest, snapshots: [], prompts: prompts.map((prompt, at) => (at < hidden ? outline(prompt) : prompt)) } };
    },
    loadPrompts: async ({ from, to }) => (await current()).prompts.slice(from, to),
  };
}
