import { EVERY_CHANGE, SCENARIOS, type Operation } from './scenarios';
import { sweep, type Sweep } from './sweep';

/** Every fault at every step of every operation, with every kind of change and a restart after each. */
export async function soakSteps(deadline: number) {
  const operations = Object.keys(SCENARIOS) as Operation[];
  const onLanding = { operation: 'land', changes: EVERY_CHANGE } as const;
  const sweeps: Sweep[] = [
    ...(['kill', 'EIO', 'ENOSPC'] as const).flatMap((fault) =>
      operations.map((operation) => ({ operation, fault, changes: EVERY_CHANGE })),
    ),
    { ...onLanding, fault: 'kill', cleans: true },
    { ...onLanding, fault: 'kill', saved: 'edit.txt' },
    { ...onLanding, fault: 'save', saved: 'edit.txt' },
    { ...onLanding, fault: 'save', saved: 'added.txt' },
  ];
  const figures: Record<string, number> = {};
  const failures: string[] = [];
  const lane = async () => {
    for (let next = sweeps.shift(); next; next = sweeps.shift()) {
      const name = `${next.fault} in ${next.operation}`;
      if (Date.now() > deadline) return void failures.push(`Time ran out before ${name}.`);
      const result = await sweep({ ...next, thorough: true });
      console.log(`${name}: ${result.steps.length} steps, ${result.failures.length} failed`);
      figures[next.fault] = (figures[next.fault] ?? 0) + result.steps.length;
      failures.push(...result.failures.map((failure) => `${name}, at ${failure}`));
    }
  };
  await Promise.all([lane(), lane()]);
  return { figures, failures };
}
