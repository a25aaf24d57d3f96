/** Runs `work` once for a burst of calls, a moment after the first. */
export function soon(work: () => void, ms = 50): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      work();
    }, ms);
  };
}
