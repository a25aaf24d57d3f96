import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agents } from '../agents/agents';
import { refreshSoon } from '../changesets/changeset';
import { forecast } from '../changesets/forecast';
import { Previews } from '../preview/preview';
import { Projects } from '../projects/projects';
import type { Client } from '../protocol/connection';
import { CUT_OFF, showPages } from '../runs/perform';
import { Watcher } from '../snapshots/watch/watcher';
import { compactSoon } from '../storage/compaction';
import { Background } from '../system/background';
import type { Home } from '../system/home';
import { Clients } from '../threads/clients';
import type { Context } from '../threads/context';
import { closeTree } from '../threads/open';
import { isAlive } from '../threads/terminal-hold';
import { Threads } from '../threads/threads';
import { ProjectRegistry } from '../trees/project';
import { Spares } from '../trees/spares';
import { Trash } from '../trees/trash';
import { stampFormat } from './format';
import { recoverHome } from './recovery';

const LISTEN_AGAIN_MS = 300;

/** The backend's parts, wired together. It knows no transport. */
export class Core implements Context {
  readonly clients = new Clients();
  readonly background = new Background();
  readonly previews = new Previews();
  readonly threads: Threads = new Threads(this);
  readonly projects: ProjectRegistry = new ProjectRegistry(this);
  readonly settings: Projects;
  readonly watcher: Watcher;
  readonly agents: Agents;
  readonly trash: Trash;
  readonly spares: Spares;

  constructor(
    readonly home: Home,
    readonly version: string,
  ) {
    const storageChanged = (): void => this.clients.broadcast('storage/changed', {});
    const cookies = join(home.run, 'cookies');
    rmSync(cookies, { recursive: true, force: true });
    this.settings = new Projects(home, (project) => this.clients.broadcast('project/changed', { project }));
    this.watcher = new Watcher(cookies);
    this.agents = new Agents(home);
    this.trash = new Trash(home.trash, this.background, storageChanged);
    this.spares = new Spares(this, this.trash, storageChanged);
  }

  get busy(): boolean {
    return this.threads.usable.some(({ activities, facts }) => activities.size > 0 || (facts.terminal !== null && isAlive(facts.terminal)));
  }

  connect(client: Client): void {
    this.clients.add(client);
  }

  disconnect(client: Client): void {
    this.clients.remove(client);
  }

  /** Keeps the rail up to date while somebody is there to see it. A live run's changes are shown when it ends. */
  onActivity(root: string): void {
    if (!this.clients.hasWindow) return;
    for (const thread of this.threads.usable) {
      if (thread.facts.checkout === root) {
        const { project } = thread.facts;
        this.background.soon(`look for conflicts in ${root} of ${project}`, LISTEN_AGAIN_MS, () => this.forecastAll(project, root));
      } else if (thread.tree?.place.root === root && !thread.activity('run') && !thread.activity('setup')) {
        refreshSoon(thread);
        this.background.soon(`look for pages in ${root}`, LISTEN_AGAIN_MS, async () => {
          showPages(thread);
          thread.announce();
        });
      }
    }
  }

  onStoreGrowth(project: string): void {
    compactSoon(this, project);
  }

  settle(): Promise<void> {
    return this.background.settle();
  }

  async close(): Promise<void> {
    const threads = this.threads.usable;
    await Promise.all(threads.map((thread) => thread.stopActivities(CUT_OFF)));
    this.background.close();
    await Promise.allSettled([
      this.agents.dispose(),
      this.previews.close(),
      this.spares.close(),
      ...threads.map((thread) => thread.queue.run(() => thread.rest())),
    ]);
    await Promise.allSettled(threads.map((thread) => closeTree(thread, true)));
    await this.projects.closeAll();
    await this.watcher.close();
  }

  private async forecastAll(project: string, root: string): Promise<void> {
    const start = performance.now();
    await (await this.projects.open(project)).checkouts.get(root)?.folder.listen();
    for (const thread of this.threads.usable) if (thread.facts.checkout === root) await forecast(thread);
    // A checkout that never rests, as under a dev server, may take only a share of the backend's time.
    await sleep(3 * (performance.now() - start));
  }
}

export async function openCore(home: Home, version: string): Promise<Core> {
  await stampFormat(home);
  const core = new Core(home, version);
  await recoverHome(core);
  return core;
}
