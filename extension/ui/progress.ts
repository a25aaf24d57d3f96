import * as vscode from 'vscode';
import type { CallOptions } from '../../server/protocol/connection';
import { asMessage } from './text';

/** Work that ends sooner shows no notification. */
const QUIET_MS = 400;

/** Runs `work` with a progress notification that can cancel it. Hand the options to `backend.call`. */
export function withProgress<T>(title: string, work: (options: Required<CallOptions>) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let latest = '';
  let shown: vscode.Progress<{ message: string }> | undefined;
  const result = work({
    signal: controller.signal,
    onProgress(message) {
      latest = asMessage(message);
      shown?.report({ message: latest });
    },
  });
  const timer = setTimeout(() => {
    const options = { location: vscode.ProgressLocation.Notification, title: asMessage(title), cancellable: true };
    void vscode.window.withProgress(options, (progress, token) => {
      shown = progress;
      progress.report({ message: latest });
      token.onCancellationRequested(() => controller.abort());
      return Promise.allSettled([result]);
    });
  }, QUIET_MS);
  return result.finally(() => clearTimeout(timer));
}
