import { isRefusal, toErrorBody, type ErrorBody } from '../../server/protocol/errors';

let show: (problem?: ErrorBody) => void;

export function onProblem(listener: typeof show): void {
  show = listener;
}

/** Runs what the user asked for, and shows its refusal at the top of the page until they ask for something else. It never rejects. */
export async function attempt(work: () => unknown): Promise<void> {
  show();
  try {
    await work();
  } catch (error) {
    if (!isRefusal(error, 'CANCELLED')) show(toErrorBody(error));
  }
}
