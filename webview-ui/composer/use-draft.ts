import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Draft } from '../../server/protocol/webview';
import { action } from '../host/bridge';
import { useSignal } from '../host/hooks';
import { attempt } from '../host/problems';

export type EditDraft = (change: (draft: Draft) => Draft) => void;

/** The unsent prompt, once it has loaded. The editor stores each change, so it outlives the tab. */
export function useDraft(): [Draft | undefined, EditDraft] {
  const [draft, setDraft] = useState<Draft>();
  const latest = useRef<Draft | undefined>(undefined);
  const show = (next: Draft): void => setDraft((latest.current = next));

  useLayoutEffect(() => void attempt(async () => show(await action('loadDraft'))), []);
  useSignal('draft', show);

  const edit: EditDraft = (change) => {
    if (!latest.current) return;
    const changed = change(latest.current);
    show(changed);
    void attempt(() => action('saveDraft', changed));
  };
  return [draft, edit];
}
