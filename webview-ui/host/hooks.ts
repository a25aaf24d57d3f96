import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { toErrorBody, type ErrorBody } from '../../server/protocol/errors';
import type { Signal, Signals } from '../../server/protocol/webview';
import { on, recall, remember } from './bridge';

const REST_MS = 250;

let visible = true;
on('show', (shown) => (visible = shown.visible));
on('visible', (now) => (visible = now));

export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

export function useSignal<S extends Signal>(signal: S, listener: (payload: Signals[S]) => void): void {
  const latest = useLatest(listener);
  useLayoutEffect(() => on(signal, (payload) => latest.current(payload)), [signal]);
}

/** State that survives a window reload. */
export function useRemembered<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => (recall(key) as T | undefined) ?? initial);
  useEffect(() => remember(key, value), [value]);
  return [value, setValue];
}

export interface Loading<T> {
  value?: T;
  error?: ErrorBody;
  reload(): void;
}

/**
 * Loads now, after a backend restart and at each of `reloadOn`, keeping the last value on show meanwhile.
 * One load runs at a time, so a burst of changes costs two, and a hidden page waits until it is seen.
 */
export function useQuery<T>(load: () => Promise<T>, reloadOn: Signal[] = []): Loading<T> {
  const [state, setState] = useState<Omit<Loading<T>, 'reload'>>({});
  const latest = useLatest(load);
  const flags = useRef({ stale: false, loading: false }).current;

  const catchUp = useCallback(async () => {
    if (flags.loading) return;
    flags.loading = true;
    while (flags.stale && visible) {
      flags.stale = false;
      await latest.current().then(
        (value) => setState({ value }),
        (error: unknown) => setState((last) => ({ value: last.value, error: toErrorBody(error) })),
      );
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    flags.loading = false;
  }, []);
  const reload = useCallback(() => {
    flags.stale = true;
    void catchUp();
  }, []);

  useSignal('visible', () => void catchUp());
  useSignal('show', () => void catchUp());
  useLayoutEffect(() => {
    reload();
    const stops = [...reloadOn, 'reconnected' as const].map((signal) => on(signal, reload));
    return () => {
      flags.stale = false;
      stops.forEach((stop) => stop());
    };
  }, []);
  return { ...state, reload };
}

export function useInterval(tick: () => void, ms: number, active = true): void {
  const latest = useLatest(tick);
  useEffect(() => {
    if (!active) return;
    const timer = setInterval(() => latest.current(), ms);
    return () => clearInterval(timer);
  }, [ms, active]);
}
