import type { Agents } from '../agents/agents';
import type { ProjectRegistry, Surroundings } from '../trees/project';
import type { Spares } from '../trees/spares';
import type { Trash } from '../trees/trash';
import type { Clients } from './clients';
import type { Threads } from './threads';

/** The backend's parts, as every operation sees them. */
export interface Context extends Surroundings {
  projects: ProjectRegistry;
  threads: Threads;
  clients: Clients;
  agents: Agents;
  spares: Spares;
  trash: Trash;
  previews: { forget(thread: string): void };
}
